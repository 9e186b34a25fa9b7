from .apr import APR as APR
from .auto import AutoMIL as AutoMIL
from .bag_dissimilarity import BagDissimilarity as BagDissimilarity
from .bag_scaler import BagScaler as BagScaler
from .citation_knn import CitationKNN as CitationKNN
from .disambiguation import MILDDisambiguation as MILDDisambiguation
from .diverse_density import DiverseDensity as DiverseDensity
from .em_dd import EMDD as EMDD
from .mi_svm import MiSVM as MiSVM
from .migraph import MiGraph as MiGraph
from .milboost import MILBoost as MILBoost
from .mild_bag import MILDBag as MILDBag
from .mild_instance import MILDInstance as MILDInstance
from .miles import MILES as MILES
from .mind import MInD as MInD
from .minimax import Minimax as Minimax
from .one_norm_svm import OneNormSVM as OneNormSVM
from .set_kernel import SetKernelSVM as SetKernelSVM
from .simple_mil import SimpleMIL as SimpleMIL

__all__: list[str]

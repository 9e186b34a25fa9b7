from .bags import Bags as Bags
from .datasets import load_dataset as load_dataset
from .distances import bag_distances as bag_distances
from .io import read_bags as read_bags
from .io.raw.embed import embed as embed
from .launch.evaluation import Evaluation as Evaluation
from .launch.evaluation import evaluate as evaluate
from .launch.python import Comparison as Comparison
from .launch.python import compare as compare
from .learners import MInD as MInD
from .utils.files import SNAKEFILE as SNAKEFILE

__version__: str

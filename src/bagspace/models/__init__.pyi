from ._explain import Explanation as Explanation
from ._explain import explain_bags as explain_bags
from ._file import ModelInfo as ModelInfo
from ._file import load_model as load_model
from ._file import model_info as model_info
from ._file import save_model as save_model
from ._predict import predict_bags as predict_bags
from .plot import plot_explanations as plot_explanations

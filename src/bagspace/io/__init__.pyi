from .dataset import Dataset as Dataset
from .errors import ReadWarning as ReadWarning
from .formats.registry import FORMATS as FORMATS
from .match import match_features as match_features
from .read import read_bags as read_bags
from .read import read_dataset as read_dataset

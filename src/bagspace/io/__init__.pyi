from .dataset import Dataset as Dataset
from .errors import ReadWarning as ReadWarning
from .formats.registry import FORMATS as FORMATS
from .read import read_bags as read_bags
from .read import read_dataset as read_dataset
from .recipe import match_features as match_features

from .catalog import MEASURES as MEASURES
from .pairwise import bag_distances as bag_distances
from .pairwise import nearest_instance_distances as nearest_instance_distances
from .precomputed import PrecomputedMeasure as PrecomputedMeasure
from .properties import matrix_properties as matrix_properties
from .source import DistanceSource as DistanceSource
from .store import DistanceStore as DistanceStore
from .summaries import summarize_bags as summarize_bags

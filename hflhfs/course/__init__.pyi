from .lesson import Case as Case, Lesson as Lesson
from .notebooks import execute as execute, find_notebooks as find_notebooks, open_lab as open_lab
from .records import recorded as recorded, recorded_scores as recorded_scores
from .run import SIZES as SIZES, Run as Run
from .scoring import cached_boundaries as cached_boundaries, cached_probabilities as cached_probabilities
from .scoring import SCALES as SCALES, Scores as Scores, compare as compare, score as score

from .errors import DamagedError as DamagedError
from .errors import SpecError as SpecError
from .evaluation.algorithms.bgm import BGM as BGM
from .evaluation.algorithms.bgm import DefaultBGM as DefaultBGM
from .evaluation.results import Result as Result
from .evaluation.results import load_results as load_results
from .evaluation.runner import evaluate as evaluate
from .evaluation.scores import Scores as Scores
from .evaluation.scores import score as score
from .generation.dataset import Dataset as Dataset
from .generation.dataset import generate as generate
from .inference.estimator import DirichletProcessMixture as DirichletProcessMixture
from .model.bases.anisotropic import Anisotropic as Anisotropic
from .model.bases.niw import NormalInverseWishart as NormalInverseWishart
from .model.bases.normal import Normal as Normal
from .model.laws import cluster_count_distribution as cluster_count_distribution
from .model.laws import cluster_count_variance as cluster_count_variance
from .model.laws import expected_clusters as expected_clusters
from .model.laws import partition_probability as partition_probability
from .model.priors.dp import DP as DP
from .model.process import DirichletProcess as DirichletProcess
from .reporting.pictures import animate as animate
from .reporting.pictures import gallery as gallery
from .reporting.pictures import plot as plot
from .storage.reading import load as load
from .storage.writing import write as write

__version__: str

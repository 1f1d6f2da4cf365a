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
from .model.bases.anisotropic import Anisotropic as Anisotropic
from .model.bases.niw import NormalInverseWishart as NormalInverseWishart
from .model.bases.normal import Normal as Normal
from .model.priors.dp import DP as DP
from .storage.reading import load as load
from .storage.writing import write as write

__version__: str

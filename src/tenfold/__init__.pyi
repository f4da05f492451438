from tenfold.api import check as check
from tenfold.api import run as run
from tenfold.errors import ChecksFailedError as ChecksFailedError
from tenfold.errors import TenfoldError as TenfoldError
from tenfold.models.c45 import C45Classifier as C45Classifier
from tenfold.models.recommenders import EASE as EASE
from tenfold.models.recommenders import Bias as Bias
from tenfold.models.recommenders import Factors as Factors
from tenfold.models.recommenders import ItemKNN as ItemKNN
from tenfold.models.recommenders import Popular as Popular
from tenfold.models.recommenders import UserKNN as UserKNN
from tenfold.models.recommenders import WeightedEASE as WeightedEASE
from tenfold.models.weka_folds import WekaKFold as WekaKFold
from tenfold.pipeline.result import Result as Result
from tenfold.serving.loaded import Model as Model
from tenfold.serving.loaded import load as load
from tenfold.serving.prediction import predict as predict
from tenfold.sources.loading import read as read

__version__: str

from .certification.api import certify as certify
from .certification.api import compare as compare
from .certification.estimator import CertifiedClassifier as CertifiedClassifier
from .certification.prediction import predict as predict
from .certification.rechecking import recheck as recheck
from .errors import InputError as InputError
from .theory.binary_kl import binary_kl as binary_kl
from .theory.binary_kl import kl_inverse_lower as kl_inverse_lower
from .theory.binary_kl import kl_inverse_upper as kl_inverse_upper
from .theory.divergences import kl_divergence as kl_divergence
from .theory.moments import relu_moments as relu_moments
from .theory.moments import sign_moments as sign_moments
from .theory.posteriors import posterior as posterior
from .theory.risks import gibbs_risk as gibbs_risk

__version__: str

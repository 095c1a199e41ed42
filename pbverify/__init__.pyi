from .certification.api import certify as certify
from .certification.api import compare as compare
from .certification.estimator import CertifiedClassifier as CertifiedClassifier
from .certification.prediction import predict as predict
from .certification.rechecking import recheck as recheck
from .errors import InputError as InputError
from .theory.binary_kl import binary_kl as binary_kl
from .theory.binary_kl import kl_inverse_lower as kl_inverse_lower
from .theory.binary_kl import kl_inverse_upper as kl_inverse_upper
from .theory.binary_kl import kl_moment as kl_moment
from .theory.divergences import entropy as entropy
from .theory.divergences import kl_divergence as kl_divergence
from .theory.draws import draw as draw
from .theory.generators import generator_family as generator_family
from .theory.moments import marginal as marginal
from .theory.moments import relu_moments as relu_moments
from .theory.moments import sign_moments as sign_moments
from .theory.posteriors import mixture as mixture
from .theory.posteriors import posterior as posterior
from .theory.risks import gibbs_risk as gibbs_risk
from .theory.risks import hinge_risk as hinge_risk

__version__: str

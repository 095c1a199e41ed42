from . import draws as draws
from . import families as families
from . import gibbs_target as gibbs_target
from . import posteriors as posteriors
from . import quadrature as quadrature
from . import risks as risks

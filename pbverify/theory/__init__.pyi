from . import divergences as divergences
from . import draws as draws
from . import families as families
from . import posteriors as posteriors
from . import risks as risks

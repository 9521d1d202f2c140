from .errors import BadInput as BadInput
from .errors import LeagueError as LeagueError
from .errors import Refused as Refused
from .errors import Unavailable as Unavailable

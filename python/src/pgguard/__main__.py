"""python -m pgguard"""

import sys

from pgguard.cli.main import main

sys.exit(main())

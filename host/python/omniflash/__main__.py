import sys

from omniflash.cli import main

sys.exit(main())

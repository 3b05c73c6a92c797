import sys

from fitgrade.autograder.cli import main

sys.exit(main())

import sys

from pytest_eyeful.cli import main

sys.exit(main())

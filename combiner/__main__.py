"""`python -m combiner`."""

from combiner.cli.main import main

main()

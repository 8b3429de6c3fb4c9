"""The released name of `python -m tools.generate_docs`."""

from tools.generate_docs import main

if __name__ == "__main__":
    main()

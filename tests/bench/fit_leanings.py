"""The released name of `python -m tools.fit_word_weights`."""

from tools.fit_word_weights import main

if __name__ == "__main__":
    main()

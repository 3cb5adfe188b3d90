"""`python -m app` is the `alsobought` command. `serve` starts its worker this way."""

from app.cli.main import main

if __name__ == "__main__":
    main()

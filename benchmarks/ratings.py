"""Each solver's RMSE on a random fifth of the ratings, after training on the rest.

    python -m benchmarks.ratings FOLDER

FOLDER holds NAME.events.csv.gz files. Those with no rating column are passed over.
"""

import sys
from typing import get_args

import numpy as np
import pandas as pd

from app.training.options import RatingSolver
from benchmarks.shops import shops
from tests.training.test_ratings import errors_of_model_and_shrunk_means, log_of


def main():
    solvers = get_args(RatingSolver)
    print(f"| data | {' | '.join(solvers)} | shrunk means |\n" + "|---" * (len(solvers) + 2) + "|")
    for name, events, _ in shops(sys.argv[1]):
        if "rating" in events:
            rated = events.dropna(subset="rating")
            log = log_of(
                *(pd.factorize(rated[c])[0] for c in ("user_id", "product_id")), rated.rating
            )
            errors = np.array(
                [errors_of_model_and_shrunk_means(log, rating_solver=s) for s in solvers]
            )
            figures = " | ".join(f"{error:.3f}" for error in (*errors[:, 0], errors[0, 1]))
            print(f"| {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()

import muster


def score(n: int) -> int:
    return n * n


with muster.Executor(local=True) as pool:
    print(sum(pool.map(score, range(100_000))))

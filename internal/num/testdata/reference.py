"""Prints reference.json: for each function, rows of arguments and the exact result.

Usage: python3 reference.py [POINTS] > reference.json
"""
import json
import random
import sys

import mpmath as mp

mp.mp.dps = 60
POINTS = int(sys.argv[1]) if len(sys.argv) > 1 else 20
random.seed(1)


def uniform(lo, hi):
    return [float("%.6g" % random.uniform(lo, hi)) for _ in range(POINTS)]


def decades(lo, hi):
    return [float("%.6g" % 10**e) for e in uniform(lo, hi)]


def beta_ratio(a, b, x, y):
    """The hypergeometric series of DLMF 8.17.8, on the side where its terms fall."""
    if x * (b + 1) > y * (a + 1):
        return 1 - beta_ratio(b, a, y, x)
    total, term, n = 0, mp.mpf(1), 0
    while term > total * 1e-30:
        total, term, n = total + term, term * x * (a + b + n) / (a + 1 + n), n + 1
    return total * x**a * y**b / (a * mp.beta(a, b))


def f_tail(f, d1, d2):
    return beta_ratio(d2 / 2, d1 / 2, d2 / (d2 + d1 * f), d1 * f / (d2 + d1 * f))


def student_tail(t, df):
    if df > 1e4:  # the series is slow here, so integrate the density
        log_density = lambda u: -(df + 1) / 2 * mp.log1p(u * u / df)
        area = mp.quad(lambda u: mp.exp(log_density(t + u) - log_density(t)), [0, 1, 30])
        return area * mp.exp(log_density(t)) / mp.sqrt(df) / mp.beta(df / 2, 0.5)
    return f_tail(t * t, mp.mpf(1), df) / 2


def normal_quantile(p):
    q = min(p, 1 - p)
    z = mp.findroot(lambda z: mp.log(mp.ncdf(z) / q), -mp.sqrt(-2 * mp.log(q)))
    return z if p < 0.5 else -z


def rows(function, *columns):
    results = [[*args, float(function(*map(mp.mpf, args)))] for args in zip(*columns)]
    return [row for row in results if 1e-305 < abs(row[-1]) < 1e308]


def chi_square_rows(dfs, deviations):
    xs = [float("%.9g" % abs(df + k * (2 * df) ** 0.5)) for df, k in zip(dfs, deviations)]
    return rows(chi_square_tail, xs, dfs)


def chi_square_tail(x, df):
    return mp.gammainc(df / 2, x / 2, mp.inf, regularized=True)


functions = {
    "Exp": rows(mp.exp, uniform(-700, 709) + uniform(-1, 1)),
    "Expm1": rows(mp.expm1, uniform(-40, 40) + uniform(-1, 1) + decades(-20, 0)),
    "Log": rows(mp.log, decades(-320, 308) + uniform(0.5, 2)),
    "Log1p": rows(mp.log1p, decades(-20, 20) + uniform(-0.99, 1)),
    "Log2": rows(lambda x: mp.log(x, 2), decades(-300, 300) + uniform(0.5, 2)),
    "Log10": rows(mp.log10, decades(-300, 300) + uniform(0.5, 2)),
    "Pow": rows(mp.power, decades(-10, 10) + uniform(0.7, 1.42), uniform(-30, 30) + uniform(-2000, 2000)),
    "Lgamma": rows(mp.loggamma, uniform(0, 3) + uniform(3, 15) + decades(-300, 300)),
    "Erfc": rows(mp.erfc, uniform(-2, 2) + uniform(2, 7) + uniform(7, 26.4)),
    "NormalCDF": rows(mp.ncdf, uniform(-37, -3) + uniform(-3, 3)),
    "NormalQuantile": rows(normal_quantile, decades(-300, -5) + decades(-5, -0.6) + uniform(0, 1)),
    "ChiSquareSF": chi_square_rows(decades(-0.3, 4), uniform(-3, 4))
    + chi_square_rows(decades(2, 4), uniform(4, 45))
    + rows(chi_square_tail, uniform(10, 1380), uniform(1, 30)),
    "StudentSF": rows(student_tail, uniform(0, 5) + uniform(5, 60), decades(-0.3, 3) + decades(0, 3))
    + rows(student_tail, decades(1, 150), uniform(0.5, 2))
    + rows(student_tail, uniform(0, 37), decades(4, 30)),
    "FSF": rows(f_tail, decades(-1, 1) + decades(0, 3), decades(0, 3) + decades(0, 2), decades(0, 3) + decades(0, 3))
    + rows(f_tail, decades(10, 300), decades(0, 2), uniform(1, 2)),
}
lines = ['"%s":%s' % (name, json.dumps(table, separators=(",", ":"))) for name, table in functions.items()]
print('{"peer":"mpmath %s","functions":{\n%s\n}}' % (mp.__version__, ",\n".join(lines)))

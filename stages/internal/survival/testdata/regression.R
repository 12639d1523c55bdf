# Writes the reference values of regression.json and of pool's joint.json. Run it from the repository's root.
suppressMessages({library(survival); library(splines); library(mice)})
options(warn = -1)
read_dataset <- function(name) {
  d <- read.csv(sprintf("testdata/%s.csv", name), na.strings = "", stringsAsFactors = TRUE)
  if (name == "flchain") transform(d, cause = ifelse(death == 0, 0, ifelse(chapter == "Circulatory", 1, 2))) else d
}
write_cases <- function(cases, path) {
  versions <- sapply(c("base", "survival", "cmprsk", "sandwich", "mice"), function(p) format(packageVersion(p)), simplify = FALSE)
  jsonlite::write_json(list(versions = versions, cases = cases), path, auto_unbox = TRUE, digits = I(12), na = "null")
}
select_complete <- function(name, ...) na.omit(read_dataset(name)[unique(unlist(lapply(c(...), function(x) all.vars(str2lang(x)))))])
compute_wald <- function(b, v, j) drop(b[j] %*% solve(v[j, j], b[j]))

# The coefficients, the joint test of each term, and the predictions for the first rows.
describe_fit <- function(fit, v, d) {
  b <- coef(fit)
  x <- model.matrix(fit)
  factors <- attr(terms(fit), "factors") > 0
  chisq <- apply(factors, 2, function(f) compute_wald(b, v, attr(x, "assign") %in% which(apply(factors[f, , drop = FALSE], 2, all))))
  list(coefficients = list(coef = unname(b), se = unname(sqrt(diag(v)))), joint_tests = list(chisq = I(unname(chisq))))
}

fit_glm <- function(data, outcome, family, formula, offset = NULL, weights = NULL, cluster = NULL, robust = FALSE) {
  d <- select_complete(data, outcome, formula, offset, weights, cluster)
  d$case_weight <- if (is.null(weights)) 1 else d[[weights]]
  f <- as.formula(paste(outcome, "~", formula, if (!is.null(offset)) sprintf("+ offset(%s)", offset)))
  fit <- glm(f, family, d, weights = case_weight, epsilon = 1e-14)
  fit <- glm(f, family, d, weights = case_weight, start = coef(fit))
  v <- if (!is.null(cluster)) sandwich::vcovCL(fit, d[[cluster]], type = "HC0") else if (robust) sandwich::sandwich(fit) else vcov(fit)
  expected <- describe_fit(fit, v, d)
  if (is.null(cluster) && !robust) expected$coefficients$p <- unname(coef(summary(fit))[, 4])
  expected$applied <- list(linear_predictor = unname(head(predict(fit))))
  Filter(Negate(is.null), list(data = data, outcome = outcome, family = family, formula = formula, offset = offset, weights = weights, cluster = cluster,
    robust = robust, tables = expected, metrics = list(loglik = c(logLik(fit)), aic = AIC(fit), deviance = deviance(fit))))
}

fit_cox <- function(data, time, event, formula, horizon) {
  d <- select_complete(data, time, event, formula)
  fit <- coxph(as.formula(sprintf("Surv(%s, %s) ~ %s", time, event, formula)), d, eps = 1e-11, x = TRUE)
  expected <- describe_fit(fit, vcov(fit), d)
  expected$applied <- list(risk = 1 - c(summary(survfit(fit, head(d), se.fit = FALSE), times = horizon)$surv))
  list(data = data, time = time, event = event, formula = formula, horizon = horizon, tables = expected, metrics = list(loglik = fit$loglik[2]))
}

fit_fine_gray <- function(data, time, event, competing, formula, horizon) {
  d <- select_complete(data, time, event, competing, formula)
  x <- model.matrix(as.formula(paste("~", formula)), d)[, -1]
  fit <- cmprsk::crr(d[[time]], eval(str2lang(event), d) + 2 * eval(str2lang(competing), d), x, gtol = 1e-11, maxiter = 10)
  risk <- predict(fit, head(x))
  list(data = data, time = time, event = event, competing = competing, formula = formula, horizon = horizon, metrics = list(loglik = fit$loglik),
    tables = list(coefficients = list(coef = unname(fit$coef), se = sqrt(diag(fit$var))), applied = list(risk = risk[max(which(risk[, 1] <= horizon)), -1])))
}

evaluate_pair <- function(data, time, event, formula, reference, horizon) {
  d <- select_complete(data, time, event, formula)
  fit <- function(rhs) do.call(coxph, list(as.formula(sprintf("Surv(%s, %s) ~ %s", time, event, rhs)), d, eps = 1e-11, model = TRUE))
  base <- fit(reference)
  full <- fit(formula)
  both <- concordance(base, full)
  list(data = data, time = time, event = event, formula = formula, reference = reference, horizon = horizon, metrics = list(
    base = both$concordance[[1]], full = both$concordance[[2]], se = sqrt(drop(c(-1, 1) %*% both$var %*% c(-1, 1))), brier = brier(full, horizon, efron = TRUE)$brier))
}

write_cases(list(
  fit_glm("pbc", "status == 2", "binomial", "sex * hepato + ns(age, 3) + log(bili)"),
  fit_glm("lung", "status == 2", "binomial", "factor(sex) / age + I(ph.karno^2) + sqrt(meal.cal)", cluster = "inst"),
  fit_glm("flchain", "death", "binomial", "(sex + age + log(kappa))^2 - sex:age", offset = "lambda / 10", weights = "flc.grp"),
  fit_glm("veteran", "status", "poisson", "celltype * factor(trt) + ns(karno, knots = c(40, 60), Boundary.knots = c(20, 90))", offset = "log(time)"),
  fit_glm("flchain", "flc.grp", "poisson", "sex * ns(age, df = 4)"),
  fit_glm("pbc", "platelet", "poisson", "factor(stage) + albumin", robust = TRUE),
  fit_glm("boys", "hgt", "gaussian", "ns(age, 5) + reg"),
  fit_glm("pbc", "log(bili)", "gaussian", "sex:albumin + ns(age, 1)", weights = "stage", offset = "edema"),
  fit_glm("lung", "wt.loss", "gaussian", "age + factor(sex)", cluster = "inst"),
  fit_cox("pbc", "time", "status == 2", "sex * hepato + ns(age, 3) + log(bili)", 1826),
  fit_cox("veteran", "time", "status", "celltype * factor(trt) + ns(karno, 2)", 100),
  fit_cox("lung", "time", "status == 2", "factor(sex) * ns(age, 2) + pmin(ph.ecog, 2)", 365),
  fit_fine_gray("pbc", "time", "status == 1", "status == 2", "age + log(bili) + sex", 2000),
  fit_fine_gray("mgus2", "etime", "cause == 1", "cause == 2", "sex * age + mspike", 120),
  fit_fine_gray("flchain", "futime", "cause == 1", "cause == 2", "sex + age", 3000),
  evaluate_pair("pbc", "time", "status == 2", "age + log(bili)", "age", 1826),
  evaluate_pair("veteran", "time", "status", "karno + celltype", "karno", 101),
  evaluate_pair("lung", "time", "status == 2", "age + sex + ph.ecog", "age", 365)
), "stages/internal/survival/testdata/regression.json")

pool_fits <- function(data, columns, fit_full, fit_null, tested) {
  imputed <- complete(mice(read_dataset(data)[columns], m = 6, maxit = 2, seed = 1, printFlag = FALSE), "all")
  fits <- as.mira(lapply(imputed, fit_full))
  pooled <- pool(fits)$pooled
  j <- grep(tested, pooled$term)
  test <- D1(fits, as.mira(lapply(imputed, fit_null)))$result
  list(data = data, residual_df = pooled$dfcom[1], df = pooled$df[j], se = sqrt(pooled$t[j]), f = test[1], df2 = test[3], p = test[4],
    coef = unname(lapply(fits$analyses, function(f) unname(coef(f)[j]))), covariance = unname(lapply(fits$analyses, function(f) unname(vcov(f)[j, j]))))
}
write_cases(list(
  pool_fits("nhanes", 1:4, function(d) lm(chl ~ age + bmi + hyp, d), function(d) lm(chl ~ age, d), "bmi|hyp"),
  pool_fits("lung", c("time", "status", "age", "meal.cal", "wt.loss"), function(d) coxph(Surv(time, status) ~ age + meal.cal + wt.loss, d),
    function(d) coxph(Surv(time, status) ~ age, d), "meal|wt"),
  pool_fits("pbc", c("status", "age", "chol", "copper", "trig"), function(d) glm(status == 2 ~ age + chol + copper + trig, binomial, d),
    function(d) glm(status == 2 ~ age, binomial, d), "chol|copper|trig")
), "stages/internal/combine/testdata/joint.json")

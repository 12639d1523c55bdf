# Time one R peer, and print "result PACKAGE VERSION SECONDS QUALITY".
# Only the call is timed: start-up, reading the file and scoring are excluded.
# usage: Rscript peers.R DIR JOB
args <- commandArgs(TRUE)
read_input <- function(name) data.table::fread(file.path(args[1], paste0(name, ".csv")), data.table = FALSE)

time_call <- function(package, call, quality) {
  loadNamespace(package)
  seconds <- system.time(value <- call)[["elapsed"]]
  cat("\nresult", package, format(packageVersion(package)), seconds, sprintf("%.17g", quality(value)), "\n")
}

time_tasks <- function(warm_cache) {
  setwd(tempdir())
  writeLines("list(targets::tar_target(i, 1:1000), targets::tar_target(y, i * 2, pattern = map(i)))", "_targets.R")
  run_pipeline <- function() targets::tar_make(reporter = "silent", callr_function = NULL)
  if (warm_cache) run_pipeline()
  time_call("targets", run_pipeline(), function(value) as.double(length(targets::tar_read(y))))
}

time_impute <- function() {
  x <- read_input("cohort-6k-gaps")
  truth <- as.matrix(read_input("cohort-6k"))
  scale_errors <- function(imputed) sweep(as.matrix(imputed) - truth, 2, apply(truth, 2, sd), "/")[is.na(x)]
  rmse <- function(fit) sqrt(mean(sapply(mice::complete(fit, "all"), scale_errors)^2))
  time_call("mice", mice::mice(x, m = 5, maxit = 50, method = "pmm", printFlag = FALSE), rmse)
}

# Scores the first `sample` rows, each ranked against all rows.
compute_trustworthiness <- function(x, y, k = 15, sample = 1000) {
  x <- t(x)
  y <- t(y)
  excess <- function(i) {
    neighbors <- order(colSums((y - y[, i])^2))[2:(k + 1)]
    squares <- colSums((x - x[, i])^2)
    sum(pmax(sapply(squares[neighbors], function(s) sum(squares < s)) - k, 0))
  }
  1 - 2 * mean(sapply(seq_len(sample), excess)) / (k * (2 * ncol(x) - 3 * k - 1))
}

time_umap <- function(name, epochs) {
  x <- scale(as.matrix(read_input(name)))
  cores <- parallel::detectCores()
  time_call(
    "uwot",
    uwot::umap(x, n_neighbors = 40, min_dist = 0.25, n_components = 4, n_epochs = epochs, n_threads = cores, n_sgd_threads = cores),
    function(y) compute_trustworthiness(x, y)
  )
}

time_cox <- function() {
  x <- read_input("survival-1m")
  time_call("survival", survival::coxph(survival::Surv(time, event) ~ ., x), function(fit) fit$loglik[2])
}

time_glm <- function() {
  x <- read_input("survival-1m")
  time_call("stats", glm(event ~ . - time, binomial, x), function(fit) c(logLik(fit)))
}

time_fine_gray <- function() {
  x <- read_input("competing-10k")
  time_call("cmprsk", cmprsk::crr(x$time, x$event, as.matrix(x[paste0("x", 1:10)])), function(fit) fit$loglik)
}

# Uses all cores; fread defaults to half.
time_parse_csv <- function() {
  path <- file.path(args[1], "survival-1m.csv")
  time_call("data.table", data.table::fread(path, nThread = parallel::detectCores()), function(x) as.double(nrow(x)))
}

time_lca <- function() {
  x <- read_input("items-20k")
  formula <- as.formula(sprintf("cbind(%s) ~ 1", toString(names(x))))
  time_call("poLCA", poLCA::poLCA(formula, x, nclass = 4, nrep = 20, verbose = FALSE, calc.se = FALSE), function(fit) fit$llik)
}

time_comorbidity <- function() {
  diagnoses <- read_input("diagnoses-10m")[c("person_id", "code")]
  compute_scores <- function() {
    conditions <- comorbidity::comorbidity(diagnoses, "person_id", "code", "charlson_icd10_quan", assign0 = TRUE)
    comorbidity::score(conditions, "charlson", assign0 = TRUE)
  }
  time_call("comorbidity", compute_scores(), sum)
}

set.seed(1)
switch(args[2],
  comorbidity = time_comorbidity(),
  lca = time_lca(),
  targets = time_tasks(warm_cache = FALSE),
  `targets-again` = time_tasks(warm_cache = TRUE),
  mice = time_impute(),
  umap = time_umap("cohort-6k", 500),
  `umap-100k` = time_umap("cohort-100k", 200),
  coxph = time_cox(),
  glm = time_glm(),
  crr = time_fine_gray(),
  fread = time_parse_csv(),
  stop("unknown job: ", args[2])
)

# Writes the reference values of incidence.json. Run it from the repository's root.
library(survival)
describe_case <- function(data, time, event, competing, by, times) {
  d <- read.csv(sprintf("testdata/%s.csv", data), na.strings = "")
  if (data == "flchain") d$cause <- ifelse(d$death == 0, 0, ifelse(d$chapter == "Circulatory", 1, 2))
  d <- d[!is.na(d[[by]]), ]
  cause <- eval(str2lang(event), d) + 2 * eval(str2lang(competing), d)
  reference <- cmprsk::cuminc(d[[time]], cause, d[[by]])
  fit <- summary(survfit(Surv(d[[time]], factor(cause, 0:2)) ~ d[[by]], conf.type = "log-log"), times = times)
  estimate <- c(t(head(cmprsk::timepoints(reference, times)$est, length(unique(d[[by]])))))
  stopifnot(all.equal(estimate, fit$pstate[, 2]))
  list(data = data, time = time, event = event, competing = competing, by = by, times = times,
    at = list(at_risk = fit$n.risk[, 1], estimate = estimate, se = fit$std.err[, 2], lower = fit$lower[, 2], upper = fit$upper[, 2]),
    chisq = reference$Tests[1, "stat"], df = reference$Tests[1, "df"])
}
cases <- list(
  describe_case("pbc", "time", "status == 2", "status == 1", "stage", c(2100, 3000, 4000)),
  describe_case("pbc", "time", "status == 1", "status == 2", "sex", c(1000, 2000, 4000)),
  describe_case("mgus2", "etime", "cause == 1", "cause == 2", "sex", c(12, 120, 360)),
  describe_case("flchain", "futime", "cause == 1", "cause == 2", "flc.grp", c(1826, 3652)))
versions <- sapply(c("survival", "cmprsk"), function(p) format(packageVersion(p)), simplify = FALSE)
jsonlite::write_json(list(versions = versions, cases = cases), "stages/internal/survival/testdata/incidence.json", auto_unbox = TRUE, digits = I(12))

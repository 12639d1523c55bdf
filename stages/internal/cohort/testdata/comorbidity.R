# Writes the reference values of TestComorbidityEqualsR, with comorbidity 1.1.0. Run it in this directory.
library(comorbidity)
set.seed(1)
maps <- comorbidity:::.maps
diagnoses <- do.call(rbind, lapply(c("icd9", "icd10"), function(system) {
  conditions <- c(maps[[paste0("charlson_", system, "_quan")]], maps[[paste0("elixhauser_", system, "_quan")]])
  prefixes <- unique(unlist(conditions))
  # Every prefix, extended and truncated, and codes drawn evenly from the conditions to exercise the hierarchies.
  codes <- c(paste0(prefixes, sample(c("", "1", "9"), length(prefixes), TRUE)), unique(substr(prefixes, 1, nchar(prefixes) - 1)),
             sapply(sample(conditions, 400, TRUE), sample, 1))
  data.frame(id = paste0(system, "-", sample(rep_len(1:120, length(codes)))), system, code = codes)
}))
write.csv(diagnoses, "diagnoses.csv", row.names = FALSE, quote = FALSE)
for (name in c("charlson", "elixhauser")) {
  weights <- list(charlson = c("charlson", "quan"), elixhauser = c("vw", "swiss"))[[name]]
  write.csv(do.call(rbind, lapply(split(diagnoses, diagnoses$system), function(x) {
    found <- comorbidity(x, "id", "code", paste0(name, "_", x$system[1], "_quan"), assign0 = TRUE)
    data.frame(id = found$id, conditions = paste0("b", apply(found[-1], 1, paste, collapse = "")),
               default = as.vector(score(found, weights[1], TRUE)), other = as.vector(score(found, weights[2], TRUE)))
  })), paste0(name, ".csv"), row.names = FALSE, quote = FALSE)
}

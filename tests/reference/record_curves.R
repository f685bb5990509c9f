# Rscript record_curves.R | gzip -n > curves.json.gz
# Records survfit's Kaplan-Meier curves and medians, on each side of a threshold.
library(survival)

cases <- list(
  veteran = list(with(veteran, data.frame(time, event = status, x = karno)), 60),
  gbsg = list(with(gbsg, data.frame(time = rfstime, event = status, x = nodes)), 3),
  # Each curve of these stays at just a half for a while: one falls again, and one does not.
  halves = list(data.frame(time = c(1:6, 1:6), event = c(rep(1, 9), 0, 0, 0), x = rep(0:1, each = 6)), 0)
)

listed <- function(values) {
  paste0("[", paste(ifelse(is.na(values), "null", sprintf("%.17g", values)), collapse = ", "), "]")
}

fields <- function(values) {
  paste(sprintf('"%s": %s', names(values), sapply(values, listed)), collapse = ", ")
}

curve <- function(rows) {
  fit <- survfit(Surv(time, event) ~ 1, rows)
  medians <- summary(fit)$table[c("median", "0.95LCL", "0.95UCL")]
  sprintf("{%s}", fields(list(time = fit$time, survival = fit$surv, low = fit$lower, high = fit$upper, medians = medians)))
}

recorded <- function(name) {
  table <- cases[[name]][[1]]
  threshold <- cases[[name]][[2]]
  curves <- paste(sapply(split(table, table$x > threshold), curve), collapse = ", ")
  sprintf('"%s": {"table": {%s}, "threshold": %g, "curves": [%s]}', name, fields(table), threshold, curves)
}

cat("{", paste(sapply(names(cases), recorded), collapse = ",\n"), "}\n")

"""(series, origins, Needs) to inputs. Nothing here sees an origin or later, future covariates aside."""

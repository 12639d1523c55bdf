package clusters

import (
	"github.com/phenoloom/phenoloom/stages/figure"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
)

// Present implements [stages.Presenter].
func (s *Evidence) Present(r *EvidenceResult) figure.Section {
	return figure.Section{
		Method: figure.Textf("Without using any outcome, Gaussian mixtures with a common covariance were fitted to the transformed continuous features, "+
			"with missing values marginalized, and BIC selected the number of components. Components were merged unless a density valley "+
			"separated them on their linear discriminant. Categorical features refined the assignment. If one group remained, "+
			"the first principal component was cut into strata of equal size. Stability is the mean Jaccard index over %d bootstrap refits.",
			s.Resamples),
		Citations: analysis.ListVerdictCitations(),
		Tables:    []figure.Table{r.BuildStabilityTable()},
	}
}

// Package all lists the built-in stages.
package all

import (
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/internal/clusters"
	"github.com/phenoloom/phenoloom/stages/internal/cohort"
	"github.com/phenoloom/phenoloom/stages/internal/combine"
	"github.com/phenoloom/phenoloom/stages/internal/dynamics"
	"github.com/phenoloom/phenoloom/stages/internal/embedding"
	"github.com/phenoloom/phenoloom/stages/internal/homology"
	"github.com/phenoloom/phenoloom/stages/internal/pathways"
	"github.com/phenoloom/phenoloom/stages/internal/plot"
	"github.com/phenoloom/phenoloom/stages/internal/prepare"
	"github.com/phenoloom/phenoloom/stages/internal/progression"
	"github.com/phenoloom/phenoloom/stages/internal/script"
	"github.com/phenoloom/phenoloom/stages/internal/simulate"
	"github.com/phenoloom/phenoloom/stages/internal/source"
	"github.com/phenoloom/phenoloom/stages/internal/statistics"
	"github.com/phenoloom/phenoloom/stages/internal/survival"
	"github.com/phenoloom/phenoloom/stages/internal/tables"
	"github.com/phenoloom/phenoloom/stages/internal/topology"
	"github.com/phenoloom/phenoloom/stages/internal/trajectory"
)

// Stages returns every built-in stage, in the order in which the reference lists them.
func Stages() []*stages.Definition {
	return []*stages.Definition{
		// Tables
		source.ReadStage,
		simulate.Stage,
		tables.DeriveStage,
		tables.FilterStage,
		tables.AggregateStage,
		tables.JoinStage,
		tables.PivotStage,
		tables.StackStage,
		tables.ResampleStage,
		plot.Stage,
		script.Stage,

		// Cohorts
		cohort.IndexDateStage,
		cohort.WindowStage,
		cohort.ComorbidityStage,
		cohort.EndpointStage,

		// Preparation
		prepare.ImputeStage,
		prepare.NormalizeStage,
		prepare.FAMDStage,
		prepare.ApplyStage,
		prepare.ChainStage,

		// Trajectories
		trajectory.CourseStage,
		topology.LensStage,
		topology.MapperStage,
		trajectory.CommunitiesStage,
		trajectory.MSTStage,
		trajectory.AssignStage,
		dynamics.PTSStage,
		dynamics.ARHMMStage,
		dynamics.SOMStage,

		// Embeddings
		embedding.DimensionStage,
		embedding.UMAPStage,

		// Clusters
		clusters.DiscriminantStage,
		clusters.EvidenceStage,
		clusters.GMMStage,
		clusters.KMeansStage,
		clusters.LCAStage,
		clusters.MatchLabelsStage,
		clusters.DecisionTreeStage,
		clusters.SilhouetteStage,

		// Progression
		progression.SeriesStage,
		progression.GrowthStage,
		progression.AlignGroupsStage,
		progression.AlignStage,
		progression.CodesStage,

		// Pathways
		pathways.ConceptsStage,
		pathways.PatternsStage,
		homology.RipsStage,
		homology.CycleEvidenceStage,

		// Statistics
		statistics.DescribeStage,
		statistics.TrendStage,
		statistics.EnrichStage,
		statistics.CompareStage,
		survival.KaplanMeierStage,
		survival.CumulativeIncidenceStage,
		survival.CoxphStage,
		survival.GLMStage,

		// Reducers
		statistics.ConsensusStage,
		tables.CollectStage,
		combine.VoteStage,
		combine.PoolStage,
		survival.EvaluateStage,
	}
}

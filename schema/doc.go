// Package schema parses the study language.
//
// [Load] converts YAML into a [Study]: a flat list of steps, with pipelines and sweeps expanded.
// Values remain [Node]s, which keep their source text, their position and the [Scope] in which
// their names are resolved. A [Decoder] converts them into a stage's parameters for one point of
// a sweep. Loading continues after an error: each becomes a [Diagnostic], and the invalid
// value becomes unknown (see [ErrUnknown]), so that it causes no cascading errors.
package schema

// languageVersion is the version of the study language.
const languageVersion = 1

// Size limits of a study, far above the needs of real ones.
const (
	maxFileBytes   = 1 << 20   // of a study, a pipeline or an interpolated value
	maxNesting     = 64        // of lists and mappings, and of params that refer to params
	maxNodes       = 200_000   // in one file after aliases are expanded, or in one step after params are
	maxUseDepth    = 8         // of pipelines within pipelines
	maxSteps       = 10_000    // after pipelines are expanded
	MaxPoints      = 100_000   // of one step
	MaxTasks       = 1_000_000 // the points of all steps together
	MaxDiagnostics = 100       // after which validation stops
)

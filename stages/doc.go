// Package stages defines the interface between the engine and the methods that it runs.
//
// A stage is a struct of inputs and parameters, a struct of outputs and metrics, and a function from
// the first to the second. Validation, cache keys and the reference are all derived from the two structs:
//
//	var TopStage = stages.Define(stages.Info{
//		Name: "top", Version: 1, Summary: "Marks the rows with the largest values.",
//	}, (*Top).Run)
//
//	type Top struct {
//		Data     *data.Table   `doc:"The rows to rank."`
//		Column   stages.Column `doc:"The column to rank by."`
//		Fraction float64       `doc:"The fraction of rows to mark." default:"0.1" above:"0" max:"1"`
//	}
//
//	type TopResult struct {
//		Marks  *data.Table `doc:"Whether each row is marked." rows:"data" columns:"top"`
//		Cutoff float64     `doc:"The smallest marked value."`
//	}
//
//	func (s *Top) Run(env *stages.Env) (*TopResult, error) { … }
//
// A field's key is its name in snake case, unless a key tag overrides it. Every field has a one-line
// doc tag. The fields of embedded structs are promoted.
//
// # Inputs
//
// A field whose type is a [data.Value], a [Model] or *[Points] is an input. An input table has its rows,
// its subject column and only the columns that the parameters name; only these are part of the task's key.
//
//	optional:"true"  may be omitted, and is then nil
//	reads:"all"      the table has all of its columns
//	rows:"data"      must have the same origin as that input, so that [data.Rows] can match their rows
//
// # Parameters
//
// Every other field is a parameter: a string, bool, int or float64; a [Column], [Columns], [Features],
// [Expr], [File] or [URL]; or a pointer, slice, map, [Ordered], [PerColumn] or struct of those. A single value
// is treated as a list of one. A parameter is required unless it is a pointer, is optional or has a default.
//
//	default:"zscore"   list items are separated by spaces; "*" is every column but the subject
//	optional:"true"    may be omitted, and is then the zero value
//	omitempty:"true"   the zero value is not part of the key, so adding the parameter invalidates no result
//	oneof:"a b c"      the allowed values; this and the bounds apply to each item of a list or map
//	min, max           inclusive bounds; above and below are the exclusive ones
//	of:"lens"          the input whose columns it names, "data" by default; "-" leaves validation to Check
//	affects:"a b"      its columns affect only these outputs and metrics, which limits outcome lineage
//
// # Outputs and metrics
//
// A field of the result whose type is a [data.Value] is an output. The first is the main one; others may be nil.
//
//	columns:"a b"      a table's columns; Check can emit more, and with neither the schema is open
//	rows:"data"        its rows are a subset of that input's; without this tag they are new
//	extends:"data"     Run returns only new or changed columns over all of that input's rows,
//	                   and the engine adds the others, which are not part of the key
//	subjects:"data"    its rows are new, and belong to that input's subjects
//	aggregate:"true"   it contains no row-level or subject-level data
//	finding:"true"     it is a small aggregate table that is printed at the end of a run
//	drawn:"true"       it is row-level, and Present reads it
//	uncounted:"df k"   these integer columns are not counts of people; small values in all others are masked
//	terms:"name"       these columns hold the stage's own labels, which are published even if equal to a rare value
//	flow:"rows"        these columns hold a cohort's initial size and its size after each exclusion
//
// The other fields are metrics: a string, bool, int or float64, never NaN; a pointer to one if it can be
// missing (see [Optional]); or a map of those, whose entries are named field.key.
//
//	likelihood:"true"  comparable only between fits to the same observations; see [Env.RecordObservationDigest]
//	uncounted:"true"   it is neither a count of people nor a summary of a group, and is never masked
//
// A string metric named verdict is a sentence, without counts of people, that precedes all other findings.
//
// A map of floats is assumed to hold per-group estimates. An entry is published only if Run records its
// sample size with [Env.Rests].
//
// # Optional methods
//
// A stage may implement [Checker], [Randomizer] and [MemoryEstimator], which are called before it runs,
// and [Presenter] to contribute to the report. A stage that reads a table from a file may also implement
// [Downloader] and [ColumnNameResolver].
//
// # Tables larger than memory
//
// If Info.Streams is set, the columns of a large input table are lazy: they have a name, a kind and levels, but
// no Values or Codes. [data.Table.Scan] visits the rows in batches, Take selects rows without reading them, and
// [Env.Load] loads a table that fits the memory budget. An output may have lazy columns, which are saved in batches.
//
// # Rules for Run
//
// Run is a pure function of the struct and of [Env.Rand]. It never modifies an input. Its long loops use
// Env.Workers, which also propagates cancellation. Its errors name the column, the row and the fix; the
// engine adds the step. If the method cannot be fitted with these parameters it returns a [FitError],
// and the sweep continues. Any change to what Run returns requires a new Info.Version.
package stages

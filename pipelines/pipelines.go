// Package pipelines holds the published methods that a study can name with use.
// Each is one YAML file in this directory, with a page under docs/pipelines.
package pipelines

import "embed"

// FS holds NAME.yaml for each pipeline.
//
//go:embed *.yaml
var FS embed.FS

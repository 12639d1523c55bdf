package script

import (
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// interpreters maps a file extension to its interpreter.
var interpreters = map[string]string{".r": "Rscript", ".py": "python3", ".jl": "julia", ".sh": "sh"}

// resolveCommand returns the interpreter and its arguments, or nil if the extension is unknown.
func (s *Script) resolveCommand() []string {
	switch program := interpreters[s.Path.Extensions()]; {
	case len(s.Command) > 0:
		return s.Command
	case program == "":
		return nil
	case program == "python3" && runtime.GOOS == "windows":
		return []string{"python"}
	default:
		return []string{program}
	}
}

func (s *Script) isR() bool { return s.Path.Extensions() == ".r" }

func (s *Script) keepsRows() bool { return s.Rows == "same" }

// Check validates the parameters and resolves the defaults that depend on other keys, so that they enter the cache key.
func (s *Script) Check(c *stages.Check) {
	if s.resolveCommand() == nil {
		c.Report(stages.Diagnostic{
			Key: "path", Message: fmt.Sprintf("cannot infer the interpreter from the extension of %s", s.Path.Path),
			Hint: "use the extension .R, .py, .jl or .sh, or set command",
		})
	}
	in := c.Input("data")
	if in == nil && len(s.Columns) > 0 {
		c.Errorf("columns", "columns requires data")
	}
	if s.Rows == "" {
		if s.Rows = "same"; in == nil {
			s.Rows = "new"
		}
	}
	switch table := c.Output("table"); {
	case !s.keepsRows():
		table.Origin, table.Subject = c.Task, s.Subject
	case in == nil:
		c.Errorf("rows", "rows: same requires data")
	case s.Subject != "":
		c.Errorf("subject", "subject requires rows: new; with rows: same, the subject of data is kept")
	}
	s.checkFiles(c)
	s.declareOutcomes(c)
}

func getBaseName(f stages.File) string { return path.Base(strings.ReplaceAll(f.Path, `\`, "/")) }

// checkFiles checks that file names are unique in the working directory, even on a case-insensitive file system.
func (s *Script) checkFiles(c *stages.Check) {
	key := "names"
	if s.Names == nil {
		key = "depends"
		for _, f := range s.Depends {
			s.Names = append(s.Names, getBaseName(f))
		}
	}
	if len(s.Names) != len(s.Depends) {
		c.Errorf("names", "names has %d entries, but depends has %d", len(s.Names), len(s.Depends))
	}
	usedNames := []string{"in", "out", "phenoloom.r", "phenoloom.py", logName}
	reserveName := func(key, name, hint string) {
		diagnostic := stages.Diagnostic{Key: key, Token: name, Hint: hint}
		switch lower := strings.ToLower(name); {
		case strings.Trim(name, ".") == "" || strings.ContainsAny(name, `/\:`):
			diagnostic.Message = fmt.Sprintf("%q is not a file name without a directory", name)
		case slices.Contains(usedNames, lower):
			diagnostic.Message = "the script's working directory already contains " + name
		default:
			usedNames = append(usedNames, lower)
			return
		}
		c.Report(diagnostic)
	}
	reserveName("path", getBaseName(s.Path), "rename the script")
	for _, name := range s.Names {
		reserveName(key, name, "under names, give each file a unique name without a directory")
	}
}

// declareOutcomes declares the outcome columns, the only ones known before the run. All other columns inherit the lineage of every input.
func (s *Script) declareOutcomes(c *stages.Check) {
	for _, name := range s.Outcomes {
		outcomeLineage := data.Lineage{Outcomes: []data.Outcome{{Step: c.Step, Column: name}}}
		c.EmitSchemas("table", data.ColumnSchema{Name: name, Lineage: outcomeLineage.Merge(c.InputLineage())})
	}
	c.Output("table").IsOpen = true
}

// Package source implements the read stage, which loads data into a study.
package source

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/phenoloom/phenoloom/internal/typeinfer"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// ReadStage is the read stage.
var ReadStage = stages.Define(stages.Info{
	Name: "read", Version: 2, Summary: "Reads a table from a CSV, TSV, XLSX, Parquet, SAS, Stata or SPSS file, or from a database.",
	Streams: true,
}, (*Read).Run)

// Read holds the parameters of the read stage. Undeclared properties are inferred from the entire file; ambiguity is an error.
type Read struct {
	Path     stages.File       `key:"path" doc:"The file, relative to the study; or a directory or a pattern of files with the same columns. A text file may be gzipped." optional:"true"`
	URL      stages.URL        `key:"url" doc:"The URL of the file, instead of path. The file is downloaded once and cached." optional:"true"`
	SHA256   string            `key:"sha256" doc:"The SHA-256 digest that the downloaded file must have." optional:"true"`
	Subject  string            `key:"subject" doc:"The column of subject ids. It is read as text, and must not be missing." optional:"true"`
	Outcomes []string          `key:"outcomes" doc:"Outcome columns, which unsupervised stages must not use." optional:"true"`
	Columns  []string          `key:"columns" doc:"The columns to read, in addition to the subject and the outcomes; by default all. Other columns use no memory." optional:"true"`
	Rename   map[string]string `key:"rename" doc:"A mapping from column names in the file to new names. All other keys use the new names." optional:"true"`

	Types    stages.PerColumn[typeinfer.Kind]      `key:"types" doc:"The type of a column; by default it is inferred." optional:"true" oneof:"number integer boolean date datetime category text"`
	Levels   map[string][]string                   `key:"levels" doc:"The levels of a category, in order. The first is the reference." optional:"true"`
	Missing  stages.PerColumn[[]string]            `key:"missing" doc:"Missing-value markers, in addition to the empty cell and default markers such as NA." optional:"true"`
	Valid    stages.PerColumn[[]string]            `key:"valid" doc:"Values that look like placeholders for unknown, such as 999 or 1900-01-01, but are real." optional:"true" omitempty:"true"`
	Verbatim []string                              `key:"verbatim" doc:"Columns in which default missing-value markers such as NA are read as text." optional:"true"`
	Limits   stages.PerColumn[typeinfer.LimitRule] `key:"limits" doc:"The substitute for a censored result such as <0.5: the limit, half the limit, the limit divided by √2, or missing." optional:"true" oneof:"limit half sqrt2 missing"`

	Decimal      stages.PerColumn[string]              `key:"decimal" doc:"The decimal mark, if it cannot be inferred from the values." optional:"true" oneof:"point comma"`
	Dates        stages.PerColumn[typeinfer.DateOrder] `key:"dates" doc:"The order of day and month in dates such as 01/02/2024, if it cannot be inferred from the values." optional:"true" oneof:"day-first month-first"`
	EarliestYear stages.PerColumn[int]                 `key:"earliest_year" doc:"The earliest year that a two-digit year can denote." optional:"true" min:"1000" max:"9900"`
	TimeZone     string                                `key:"timezone" doc:"The time zone, such as Europe/Berlin, to which times with a UTC offset are converted; by default UTC. Other times are read as written." optional:"true" omitempty:"true"`

	Layout
	DatabaseSource
}

// ReadResult holds the outputs and metrics of the read stage.
type ReadResult struct {
	Table   *data.Table `key:"table" doc:"The rows of the file."`
	Profile *data.Table `key:"profile" doc:"Each column's type, range and levels, its counts of missing and modified cells and, in a SAS, Stata or SPSS file, its label." columns:"column type missing marked below_limit above_limit trimmed recased min max distinct levels label" drawn:"true"`

	Rows      int  `key:"rows" doc:"The number of rows."`
	Columns   int  `key:"columns" doc:"The number of columns, including the subject." uncounted:"true"`
	Subjects  *int `key:"subjects" doc:"The number of subjects, if a subject column is named."`
	Missing   int  `key:"missing" doc:"The number of missing cells."`
	BlankRows int  `key:"blank_rows" doc:"The number of blank rows, which are skipped."`
}

// Run reads the file.
func (s *Read) Run(env *stages.Env) (*ReadResult, error) {
	file, err := s.openPath(env)
	if err != nil {
		return nil, s.wrapFileError(err)
	}
	defer file.Close()
	if err := env.RequireMemory(file.parserBytes, parserAdvice); err != nil {
		return nil, err
	}
	rules, err := s.buildColumnRules(file.Names)
	if err != nil {
		return nil, err
	}
	columns, rows, blankRows, err := file.readColumns(env, rules)
	if err == nil && !file.hasSchema {
		err = s.rejectTotalsRow(columns)
	}
	if err != nil {
		return nil, s.wrapFileError(err)
	}
	profiles := profileColumns(columns)

	result := &ReadResult{
		Table: s.buildTable(columns, rows), Profile: buildProfileTable(profiles),
		Rows: rows, Columns: len(columns), BlankRows: blankRows,
	}
	if file.labels != nil {
		result.Profile.Columns = append(result.Profile.Columns, file.buildLabelColumn(rules))
	}
	if subject := result.Table.Subject; subject != nil {
		result.Subjects = new(len(subject.Levels))
	}
	for _, p := range profiles {
		result.Missing += p.MissingCount
	}
	s.emitLayoutWarnings(env, file, blankRows)
	emitColumnWarnings(env, profiles)
	return result, nil
}

func (s *Read) wrapFileError(err error) error { return fmt.Errorf("%s: %w", s.getSourceName(), err) }

func (s *Read) getSourceName() string {
	if request := s.DatabaseRequest(); request != nil {
		return request.Name()
	}
	return s.Path.Path
}

// loadTimeZone returns nil if timezone is not set.
func (s *Read) loadTimeZone() (*time.Location, error) {
	if s.TimeZone == "" {
		return nil, nil
	}
	zone, err := typeinfer.LoadTimeZone(s.TimeZone)
	if err != nil {
		return nil, fmt.Errorf("%w; use UTC, an offset such as +01:00, or an IANA name such as Europe/Berlin", err)
	}
	return zone, nil
}

var decimalMarks = map[string]byte{"point": '.', "comma": ','}

// rowNamePattern matches the names that R and pandas give to a row index column, which must not be read as a measurement.
var rowNamePattern = regexp.MustCompile(`^(` + typeinfer.RowName + `|Unnamed: 0|\.\.\.1|__index_level_\d+__)$`)

// buildColumnRules returns a rule for each column of the file. It repeats checkNames,
// which Check cannot run on a file that has not been downloaded.
func (s *Read) buildColumnRules(stored []string) ([]typeinfer.Rule, error) {
	names, err := s.resolveNames(stored)
	if err != nil {
		return nil, s.wrapFileError(err)
	}
	for _, p := range s.checkNames(stored, names) {
		err = errors.Join(err, fmt.Errorf("%s: %s; %s", p.Key, p.Message, p.Hint))
	}
	zone, zoneErr := s.loadTimeZone()
	err = errors.Join(err, zoneErr)
	rules, isSelected := make([]typeinfer.Rule, len(names)), s.newColumnFilter()
	for i, name := range names {
		rules[i] = typeinfer.Rule{
			Name: name, Omit: !isSelected(name), Kind: s.Types.Get(name), Subject: name == s.Subject, Levels: s.Levels[name],
			Verbatim: slices.Contains(s.Verbatim, name), Limits: s.Limits.Get(name),
			Decimal: decimalMarks[s.Decimal.Get(name)], Dates: s.Dates.Get(name), EarliestYear: s.EarliestYear.Get(name), TimeZone: zone,
			IsDecimalShared: s.Decimal.By[name] == "", SkippedRows: s.Skip, FooterRows: s.footerRows(),
		}
		if rowNamePattern.MatchString(stored[i]) {
			rules[i].Kind = cmp.Or(rules[i].Kind, typeinfer.Text)
		}
		if name != s.Subject { // a subject id such as 99 is never a missing-value marker
			rules[i].Missing = slices.Concat(s.Missing.All, s.Missing.By[name])
			rules[i].Valid = slices.Concat(s.Valid.All, s.Valid.By[name])
		}
	}
	return rules, err
}

func (s *Read) buildTable(columns []typeinfer.Column, rows int) *data.Table {
	t := &data.Table{Len: rows}
	for _, c := range columns {
		if c.Name == s.Subject {
			t.Subject = &c.Column
		} else {
			t.Columns = append(t.Columns, &c.Column)
		}
	}
	return t
}

const parserAdvice = "export the table as CSV or Parquet, which are streamed"

// Memory estimates the peak memory of Run by extrapolating from the start of the file.
func (s *Read) Memory() (bytes int64, advice string) {
	file, err := s.openPath(nil)
	if err != nil {
		return 0, "" // Run reports it
	}
	defer file.Close()
	if file.parserBytes > 0 {
		return file.parserBytes, parserAdvice
	}
	columns := len(file.Names)
	if len(s.Columns) > 0 {
		columns = min(columns, len(s.Columns)+len(s.Outcomes)+1)
	}
	return file.estimatedRows * (8*int64(columns) + 8), "list only the columns that you need under `columns`"
}

// Download implements [stages.Downloader].
func (s *Read) Download() *stages.Download {
	if !s.URL.IsSet() {
		return nil
	}
	sum, _ := stages.ParseSHA256(s.SHA256) // Check has validated it
	return &stages.Download{URL: s.URL, SHA256: sum, Destination: &s.Path}
}

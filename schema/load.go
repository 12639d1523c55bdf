package schema

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/phenoloom/phenoloom/internal/charset"
	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/internal/suggest"
)

// Options configure [Load].
type Options struct {
	// Pipelines holds the built-in pipelines, each as NAME.yaml.
	Pipelines fs.FS
	// ParamsFile names a YAML mapping that overrides params.
	ParamsFile string
	// Set holds overrides of the form name=value, which take precedence over ParamsFile.
	Set []string
}

type loader struct {
	Options
	study         *Study
	errs          Diagnostics
	pipelineStack []string // the pipelines being expanded, outermost first
	pointCount    int      // the total over the sweeps read so far
	limitExceeded bool     // the study exceeds a size limit, so the rest of it is not read
}

// Load reads a study. It returns the part that it could read, or nil, and all diagnostics.
func Load(path string, options Options) (*Study, Diagnostics) {
	scope := &Scope{Dir: filepath.Dir(path), Steps: map[string]*Step{}}
	l := &loader{Options: options, study: &Study{Path: path, Root: scope}}
	root := l.parseFile(path, scope)
	if root == nil {
		return nil, l.errs
	}
	if root.Kind != Mapping || root.Get("pipeline") != nil {
		l.addErrors("", root.Errorf("the file is not a study").
			WithHint("a study has version: 1 and its steps under steps; a pipeline is run by a step with use"))
		return nil, l.errs
	}
	if err := checkVersion(root); err != nil {
		l.addErrors("", err)
		return nil, l.errs
	}
	root = l.validateKeys(root, "a study", "version", "name", "title", "seed", "report", "labels", "params", "steps")
	scope.Params = l.readNamedMapping(root, "params")
	l.applyOverrides(scope)
	l.checkParams(scope)
	l.readHeader(root)
	l.study.Labels = l.readLabels(root.Get("labels"))
	if l.readSteps(root, scope); l.limitExceeded {
		return nil, l.errs
	}
	l.checkIncludedSteps(root)
	return l.study, l.errs
}

// checkIncludedSteps reports each name under report.include that is not a step.
func (l *loader) checkIncludedSteps(root *Node) {
	for _, name := range l.study.Report.Include {
		if !slices.ContainsFunc(l.study.Steps, func(s *Step) bool { return s.Name == name }) {
			l.addErrors("", root.Get("report").Errorf("include lists %q, which is not a step", name))
		}
	}
}

// validateKeys reports the keys of n that are not in known, and corrects misspelled ones.
func (l *loader) validateKeys(n *Node, owner string, known ...string) *Node {
	n, errs := n.validateKeys(owner, known, func(value *Node) *Node { return value })
	l.addErrors("", errs...)
	return n
}

// checkParams reports an error in a param once, regardless of how many steps read it.
func (l *loader) checkParams(scope *Scope) {
	values := NewStaticInterpolator()
	for i, e := range scope.Params.Entries {
		if _, err := values.InterpolateAll(e.Value); err != nil && !errors.Is(err, ErrUnknown) {
			l.addErrors("", err)
			scope.Params.Entries[i].Value = e.Value.asUnknown()
		}
	}
}

func (l *loader) addErrors(step string, errs ...error) {
	for _, err := range errs {
		l.errs.Add(step, nil, err)
	}
}

func (l *loader) parseFile(path string, scope *Scope) *Node {
	source := &Source{Name: path}
	var err error
	if source.Text, err = readText(path); err != nil {
		l.addErrors("", &Diagnostic{Pos: Pos{Source: source}, Message: err.Error()})
		return nil
	}
	return l.parse(source, scope)
}

func readText(path string) (string, error) {
	if _, err := StatFile(path); err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(charset.NewReader(file, charset.UTF8), maxFileBytes+1))
	if len(text) > maxFileBytes {
		return "", fmt.Errorf("the file is larger than the limit of %d bytes", maxFileBytes)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), err
}

// StatFile is like [os.Stat] for a file that a study names. It rejects directories, and pipes and devices, which may never reach EOF.
func StatFile(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		var names []string
		siblings, _ := os.ReadDir(filepath.Dir(path)) // only for the suggestion
		for _, entry := range siblings {
			names = append(names, entry.Name())
		}
		if name, ok := suggest.FindNearest(filepath.Base(path), names); ok {
			return nil, fmt.Errorf("file not found: %s; did you mean %q?", path, name)
		}
		return nil, fmt.Errorf("file not found: %s", path)
	case err == nil && !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return info, err
}

// decodeStatic decodes the keys of mapping, which may depend only on params, and reports whether all were resolved.
func decodeStatic[T any](l *loader, step string, mapping *Node, target *T) bool {
	v := reflect.ValueOf(target)
	contract.SetDefaults(v.Elem())
	d := Decoder{Interpolator: new(Interpolator)}
	d.Decode(mapping, contract.Fields(v.Type().Elem()), v)
	l.addErrors(step, d.Errors...)
	return len(d.Unresolved) == 0
}

// checkVersion runs first, because the keys of a newer language version would be reported as errors.
func checkVersion(root *Node) error {
	if n := root.Get("version"); n != nil && n.Text != strconv.Itoa(languageVersion) {
		return n.Errorf("this version of Phenoloom supports version %d of the study language, not %s", languageVersion, n).
			WithHint("upgrade Phenoloom to read a newer version")
	}
	return nil
}

func (l *loader) readHeader(root *Node) {
	var header struct {
		Version int    `key:"version" doc:"The version of the study language, which is 1."`
		Name    string `optional:"true"`
		Title   string `optional:"true"`
		Seed    int    `optional:"true"`
		Report  Report `optional:"true"`
	}
	contract.SetDefaults(reflect.ValueOf(&header.Report).Elem())
	decodeStatic(l, "", root, &header)
	base := filepath.Base(l.study.Path)
	l.study.Name = cmp.Or(header.Name, strings.TrimSuffix(base, filepath.Ext(base)))
	l.study.Title, l.study.Seed, l.study.Report = header.Title, header.Seed, header.Report
}

// readNamedMapping returns a copy of the mapping under key, whose own keys must be identifiers.
func (l *loader) readNamedMapping(root *Node, key string) *Node {
	mapping := &Node{Kind: Mapping, Pos: root.Pos, Scope: root.Scope}
	n := root.Get(key)
	if n == nil || n.Kind == Null {
		return mapping
	}
	if n.Kind != Mapping {
		l.addErrors("", n.Errorf("%s must be a mapping of names", key).WithHint("write name: value on each line, without a dash"))
		mapping.Kind = Unknown
	}
	for _, e := range n.Entries {
		if !identifierPattern.MatchString(e.Key.Text) {
			l.addErrors("", e.Key.Errorf("invalid name %q under %s", e.Key.Text, key).WithHint(identifierHint))
		}
	}
	mapping.Entries = slices.Clone(n.Entries)
	return mapping
}

func (l *loader) applyOverrides(scope *Scope) {
	var overrides []Entry
	if l.ParamsFile != "" {
		if n := l.parseFile(l.ParamsFile, scope); n != nil {
			if overrides = n.Entries; n.Kind != Mapping {
				l.addErrors("", n.Errorf("a params file must map param names to values"))
			}
		}
	}
	for _, set := range l.Set {
		name, text, ok := strings.Cut(set, "=")
		source := &Source{Name: "--set " + name, Text: text}
		key := &Node{Kind: Scalar, Text: name, Pos: Pos{Source: source}}
		if !ok {
			l.addErrors("", key.Errorf("an override has the form name=value"))
		} else if value := l.parse(source, scope); value != nil {
			overrides = append(overrides, Entry{key, value})
		}
	}
	for _, e := range overrides {
		if i := slices.Index(scope.Params.Keys(), e.Key.Text); i >= 0 {
			scope.Params.Entries[i].Value, l.study.Overridden = e.Value, true
		} else if scope.Params.Kind != Unknown {
			l.addErrors("", e.Key.Errorf("the study has no param %q", e.Key.Text).WithHint(suggest.FormatHint(e.Key.Text, scope.Params.Keys())))
		}
	}
}

package schema

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/suggest"
)

// A Pipeline is the interface that a pipeline file declares.
type Pipeline struct {
	PipelineInfo
	Inputs, Params []Declaration
	Outputs        []Entry

	root *Node
}

// PipelineInfo holds the name, title and citation of a pipeline.
type PipelineInfo struct {
	Name     string `key:"pipeline" doc:"The pipeline's name."`
	Title    string `key:"title" doc:"A one-line summary." optional:"true"`
	Citation string `key:"citation" doc:"The paper that the report cites for it." optional:"true"`
}

// A Declaration is one input or param of a pipeline.
type Declaration struct {
	Type     string   `key:"type" doc:"The type of the value." default:"any" oneof:"any table graph model text number integer boolean column columns expression list mapping sweep"`
	Doc      string   `key:"doc" doc:"A one-line description." optional:"true"`
	Axis     string   `key:"axis" doc:"For an input passed as a mapping, the axis that has one point per name." optional:"true"`
	OneOf    []string `key:"oneof" doc:"The allowed values." optional:"true"`
	Optional bool     `key:"optional" doc:"Whether a step may omit it." optional:"true"`

	key, defaultValue *Node
}

// Name returns the key of the input or param.
func (d Declaration) Name() string { return d.key.Text }

// Default returns the source text of the default value, or the empty string.
func (d Declaration) Default() string {
	if d.defaultValue == nil {
		return ""
	}
	return d.defaultValue.String()
}

// PipelineNames returns the names of the built-in pipelines.
func PipelineNames(pipelines fs.FS) []string {
	if pipelines == nil {
		return nil
	}
	names, _ := fs.Glob(pipelines, "*.yaml") // fails only on a bad pattern
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".yaml")
	}
	return names
}

// DescribePipeline returns the declarations of a built-in pipeline.
func DescribePipeline(pipelines fs.FS, name string) (*Pipeline, error) {
	l := &loader{Pipelines: pipelines}
	source, err := l.readBuiltIn(name)
	if err != nil {
		return nil, err
	}
	root := l.parse(source, &Scope{Params: &Node{}})
	if root == nil {
		return nil, l.errs.Err()
	}
	p := l.readPipeline(root)
	return p, l.errs.Err()
}

func (l *loader) readBuiltIn(name string) (*Source, error) {
	if !slices.Contains(PipelineNames(l.Pipelines), name) {
		return nil, fmt.Errorf("unknown built-in pipeline %q", name)
	}
	text, err := fs.ReadFile(l.Pipelines, name+".yaml")
	return &Source{Name: "the " + name + " pipeline", Text: string(text), BuiltIn: true}, err
}

// findPipeline returns the source of the pipeline that use names, and the base directory of its paths.
func (l *loader) findPipeline(use *Node) (*Source, string, error) {
	if !strings.ContainsAny(use.Text, `./\`) {
		source, err := l.readBuiltIn(use.Text)
		if err != nil {
			hint := "a file is written as ./" + use.Text + ".yaml, and a stage as stage: " + use.Text
			if name, ok := suggest.FindNearest(use.Text, PipelineNames(l.Pipelines)); ok {
				hint = suggest.FormatHint(use.Text, []string{name})
			}
			return nil, "", use.Errorf("%v", err).WithHint(hint)
		}
		return source, use.Scope.Dir, nil
	}
	path := use.Scope.ResolvePath(use.Text)
	text, err := readText(path)
	if err != nil {
		return nil, "", use.Errorf("%v", err)
	}
	return &Source{Name: path, Text: text}, filepath.Dir(path), nil
}

// ResolvePath returns path resolved against the directory of the scope.
func (s *Scope) ResolvePath(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Dir, path)
}

// expandPipeline adds the steps of the pipeline that use names to the study.
func (l *loader) expandPipeline(step *Step, use *Node) error {
	use, err := interpolateName(use, "use")
	if err != nil {
		return err
	}
	source, dir, err := l.findPipeline(use)
	switch {
	case err != nil:
		return err
	case slices.Contains(l.pipelineStack, source.Name):
		return use.Errorf("%s uses itself", source.Name)
	case len(l.pipelineStack) == maxUseDepth:
		return use.Errorf("pipelines are nested more than %d deep", maxUseDepth)
	}
	scope := &Scope{Prefix: step.Name + ".", Dir: dir, Steps: map[string]*Step{}, Caller: step}
	scope.Sweeps = append(slices.Clip(step.Scope.Sweeps), step.Sweep)
	root := l.parse(source, scope)
	switch {
	case root == nil:
		return ErrUnknown
	case root.Get("pipeline") == nil:
		return use.Errorf("%s is not a pipeline", source.Name).WithHint("a pipeline starts with pipeline: NAME")
	}
	if err := checkVersion(root); err != nil {
		return err
	}
	p := l.readPipeline(root)
	if l.bindPipeline(step, scope, p); !step.Invalid {
		l.pipelineStack = append(l.pipelineStack, source.Name)
		l.readSteps(p.root, scope)
		l.pipelineStack, step.Inner = l.pipelineStack[:len(l.pipelineStack)-1], scope
	}
	return nil
}

func (l *loader) readPipeline(root *Node) *Pipeline {
	root = l.validateKeys(root, "a pipeline", "pipeline", "version", "title", "citation", "inputs", "params", "outputs", "steps")
	p := &Pipeline{root: root}
	decodeStatic(l, "", root, &p.PipelineInfo)
	p.Inputs, p.Params = l.readDeclarations(root, "inputs"), l.readDeclarations(root, "params")
	p.Outputs = l.readNamedMapping(root, "outputs").Entries
	for _, input := range p.Inputs {
		steps, hasInputName := root.Get("steps"), func(d Declaration) bool { return d.Name() == input.Name() }
		if slices.ContainsFunc(p.Params, hasInputName) || steps != nil && steps.Get(input.Name()) != nil {
			l.addErrors("", input.key.Errorf("the input %s has the name of a step or a param", input.Name()).WithHint("rename one of the two"))
		}
	}
	return p
}

func (l *loader) readDeclarations(root *Node, key string) []Declaration {
	var declared []Declaration
	for _, e := range l.readNamedMapping(root, key).Entries {
		keys := l.validateKeys(e.Value, e.Key.Text, "type", "doc", "axis", "oneof", "optional", "default")
		d := Declaration{key: e.Key, defaultValue: keys.Get("default")}
		if e.Value.Kind != Mapping {
			l.addErrors("", e.Value.Errorf("a pipeline declares each of its %s as a mapping, such as {type: number, default: 1}", key))
			d.defaultValue = e.Value.asUnknown()
		}
		if slices.Contains(EngineKeys, e.Key.Text) {
			l.addErrors("", e.Key.Errorf("%s is a reserved key and cannot be declared", e.Key.Text))
		}
		decodeStatic(l, "", keys, &d)
		declared = append(declared, d)
	}
	return declared
}

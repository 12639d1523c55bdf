package schema

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/internal/suggest"
	"github.com/phenoloom/phenoloom/stages"
)

// A Decoder sets a stage's parameters from the nodes of one task.
type Decoder struct {
	Interpolator *Interpolator
	// ResolveFile sets the size and opener of a file parameter, whose path is the node at.
	ResolveFile func(file *stages.File, at *Node) error

	// Errors holds the errors found so far.
	Errors []error
	// Unresolved lists the parameters that have an error or depend on the result of a pending step.
	// They keep their default values.
	Unresolved []string

	key     string // the parameter being decoded
	scalars []decodedScalar
}

type decodedScalar struct {
	key  string
	node *Node
}

// Decode sets fields of the struct that target points to from mapping, whose other keys are ignored.
func (d *Decoder) Decode(mapping *Node, fields []*contract.Field, target reflect.Value) {
	for _, f := range fields {
		field := f.ValueIn(target)
		defaultValue := reflect.ValueOf(field.Interface())
		d.key = f.Key
		if d.decodeField(mapping, f, target); slices.Contains(d.Unresolved, f.Key) {
			field.Set(defaultValue)
		}
	}
}

func (d *Decoder) decodeField(mapping *Node, f *contract.Field, target reflect.Value) {
	n := mapping.Get(f.Key)
	if n != nil {
		if n = d.interpolate(n); n == nil {
			return
		}
	}
	switch {
	case n != nil && n.Kind != Null:
		d.decodeValue(f, n, f.ValueIn(target))
		if f.Required && n.Kind == List && f.Type.Kind() == reflect.Slice && len(n.Items) == 0 {
			d.addError(n.Errorf("%s must not be empty", f.Key))
		}
	case f.Required:
		d.addError(mapping.Errorf("%s is required", f.Key).WithHint(f.Key + ": " + f.Doc))
	}
}

func (d *Decoder) addError(err error) {
	d.Unresolved = append(d.Unresolved, d.key)
	if !errors.Is(err, ErrUnknown) {
		d.Errors = append(d.Errors, err)
	}
}

// interpolate returns nil if n has an error or cannot be resolved yet.
func (d *Decoder) interpolate(n *Node) *Node {
	resolved, err := d.Interpolator.Interpolate(n)
	if err != nil {
		d.addError(err)
		return nil
	}
	return resolved
}

// decodeValue sets v from a node that is already interpolated.
func (d *Decoder) decodeValue(f *contract.Field, n *Node, v reflect.Value) {
	switch kind := contract.ParamKindOf(v.Type()); {
	case kind == contract.ScalarParam:
		d.decodeScalar(f, n, v)
	case kind == contract.OptionalParam:
		v.Set(reflect.New(v.Type().Elem()))
		d.decodeValue(f, n, v.Elem())
	case kind == contract.ListParam:
		v.Set(reflect.MakeSlice(v.Type(), 0, len(n.Items)))
		d.decodeList(f, n, v)
	case kind == contract.PerColumnParam && n.Kind != Mapping:
		d.decodeValue(f, n, v.FieldByName("All"))
	case n.Kind != Mapping:
		d.addError(n.Errorf("%s must be a mapping, such as {name: value}", f.Key))
	case kind == contract.StructParam:
		fields := contract.Fields(v.Type())
		contract.SetDefaults(v)
		n, errs := n.validateKeys(f.Key, contract.Keys(fields), (*Node).asUnknown)
		d.Errors = append(d.Errors, errs...)
		for _, member := range fields {
			d.decodeField(n, member, v)
		}
	default:
		d.decodeEntries(f, n, v)
	}
}

// decodeEntries sets a mapping with user-defined keys. An entry whose value is a null param is omitted.
func (d *Decoder) decodeEntries(f *contract.Field, n *Node, v reflect.Value) {
	seen := make(map[string]bool, len(n.Entries))
	for _, e := range n.Entries {
		switch key, value := d.interpolate(e.Key), d.interpolate(e.Value); {
		case key == nil || value == nil:
		case key.Kind != Scalar:
			d.addError(e.Key.Errorf("a key must be a single name, not %s", key))
		case seen[key.Text]:
			d.addError(e.Key.Errorf("duplicate key %q", key.Text))
		case e.Value.Kind == Null:
			d.addError(e.Key.Errorf("%s has no value for key %q", f.Key, key.Text).WithHint("write a colon, a space and the value"))
		case value.Kind != Null:
			seen[key.Text], d.scalars = true, append(d.scalars, decodedScalar{d.key, key})
			d.decodeEntry(f, key.Text, value, v)
		}
	}
}

func (d *Decoder) decodeEntry(f *contract.Field, key string, n *Node, v reflect.Value) {
	switch kind := contract.ParamKindOf(v.Type()); {
	case kind == contract.PerColumnParam && key == "*":
		d.decodeValue(f, n, v.FieldByName("All"))
	case kind == contract.PerColumnParam:
		d.decodeEntry(f, key, n, v.FieldByName("By"))
	case kind == contract.OrderedParam:
		entry := reflect.New(v.Type().Elem()).Elem()
		entry.FieldByName("Name").SetString(key)
		d.decodeValue(f, n, entry.FieldByName("Value"))
		v.Set(reflect.Append(v, entry))
	default:
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		element := reflect.New(v.Type().Elem()).Elem()
		d.decodeValue(f, n, element)
		v.SetMapIndex(reflect.ValueOf(key).Convert(v.Type().Key()), element)
	}
}

// decodeList appends the items of n to v. In a list of scalars, a param that is itself a list is
// flattened, and a null param is omitted.
func (d *Decoder) decodeList(f *contract.Field, n *Node, v reflect.Value) {
	element := v.Type().Elem()
	items := n.AsList()
	if element.Kind() == reflect.Int && isRange(n) {
		var err error
		if items, err = expandRange(n); err != nil {
			d.addError(err)
		}
	}
	for _, original := range items {
		item := d.interpolate(original)
		switch {
		case item == nil || item.Kind == Null && item != original:
		case item.Kind == List && item != original && contract.ParamKindOf(element) == contract.ScalarParam:
			if _, err := recurse(d.Interpolator, item, func(item *Node) (bool, error) { d.decodeList(f, item, v); return true, nil }); err != nil {
				d.addError(err)
			}
		default:
			v.Set(reflect.Append(v, reflect.Zero(element)))
			d.decodeValue(f, item, v.Index(v.Len()-1))
		}
	}
}

func (d *Decoder) decodeScalar(f *contract.Field, n *Node, v reflect.Value) {
	d.scalars = append(d.scalars, decodedScalar{d.key, n})
	if e, ok := reflect.TypeAssert[*stages.Expr](v.Addr()); ok {
		var err error
		if e.Parsed, err = d.Interpolator.ParseExpression(n); err != nil {
			d.addError(err)
		}
		return
	}
	if n.Kind == List || n.Kind == Mapping {
		diagnostic := n.Errorf("%s takes a single value here, not %s", f.Key, n)
		if n.Kind == List && v.Type() == f.Type {
			diagnostic.Hint = "to run several values, put " + f.Key + " under sweep"
		}
		d.addError(diagnostic)
		return
	}
	text := n.Text
	if slices.Contains(listPluralUnits(f.Constraints), text) {
		text = strings.TrimSuffix(text, "s")
	}
	err := contract.SetText(v, text)
	file, isFile := reflect.TypeAssert[*stages.File](v.Addr())
	switch {
	case err != nil && v.Kind() == reflect.Struct:
		d.addError(n.Errorf("%s: %v", f.Key, err))
	case err != nil:
		d.addError(n.Errorf("%s must be %v, not %q", f.Key, err, n.Text))
	case isFile:
		if err := d.ResolveFile(file, n); err != nil {
			d.addError(n.Errorf("%v", err))
		}
	case !f.Constraints.Accepts(v):
		diagnostic := n.Errorf("%s must be %s, not %s", f.Key, f.Constraints, n.Text)
		if _, isNear := suggest.FindNearest(n.Text, f.Constraints.OneOf); isNear {
			diagnostic.Hint = suggest.FormatHint(n.Text, f.Constraints.OneOf)
		}
		d.addError(diagnostic)
	}
}

// listPluralUnits returns the plurals of the allowed values if they are units of time, such as days.
func listPluralUnits(constraints contract.Constraints) (plurals []string) {
	if slices.Contains(constraints.OneOf, "year") {
		for _, unit := range constraints.OneOf {
			plurals = append(plurals, unit+"s")
		}
	}
	return plurals
}

// FindToken returns the position of token in the value of the parameter key. If token does not occur,
// it returns the start of the value, or nil if the step omits the parameter.
func (d *Decoder) FindToken(key, token string) *Node {
	var first, substring *Node
	for _, s := range d.scalars {
		if s.key != key {
			continue
		}
		if s.node.Text == token {
			return s.node
		}
		if first == nil {
			first = s.node
		}
		if i := indexToken(s.node.Text, token); i >= 0 && substring == nil {
			substring = s.node.WithOffset(utf8.RuneCountInString(s.node.Text[:i]))
		}
	}
	if substring != nil {
		return substring
	}
	return first
}

// indexToken returns the index of the first occurrence of token in text that is not part of a longer name, or -1.
func indexToken(text, token string) int {
	isNameRune := func(r rune, _ int) bool { return r == '_' || r == '.' || unicode.IsLetter(r) || unicode.IsDigit(r) }
	for start := 0; token != ""; start++ {
		i := strings.Index(text[start:], token)
		if i < 0 {
			break
		}
		start += i
		if !isNameRune(utf8.DecodeLastRuneInString(text[:start])) && !isNameRune(utf8.DecodeRuneInString(text[start+len(token):])) {
			return start
		}
	}
	return -1
}

// validateKeys returns n without the keys that are not in known, and an error for each of them. A misspelled
// key is corrected, with its value passed through convert, so that it is not also reported as missing.
func (n *Node) validateKeys(owner string, known []string, convert func(*Node) *Node) (*Node, []error) {
	valid := *n
	valid.Entries = nil
	var errs []error
	for _, e := range n.Entries {
		if slices.Contains(known, e.Key.Text) {
			valid.Entries = append(valid.Entries, e)
			continue
		}
		hint := suggest.FormatHint(e.Key.Text, known)
		original, _, joined := strings.Cut(e.Key.Text, ":")
		corrected, isNear := suggest.FindNearest(original, known)
		switch {
		case isNear && joined:
			hint = "put a space after the colon"
		case e.Value.Kind == Null && e.Value.Text == "":
			isNear = false
			hint = "inside {…} a comma ends the value: put a list in […], and an expression in quotes"
		}
		errs = append(errs, e.Key.Errorf("%s has no key %q", owner, e.Key.Text).WithHint(hint))
		if isNear && n.Get(corrected) == nil {
			valid.Entries = append(valid.Entries, Entry{e.Key.withText(corrected), convert(e.Value)})
		}
	}
	return &valid, errs
}

package schema

import (
	"reflect"

	"github.com/phenoloom/phenoloom/internal/contract"
)

// ReadSettings sets a struct that is tagged like a stage's parameters from its defaults and then from
// the YAML mapping in the file at path, unless path is empty. Its error is a [Diagnostics].
func ReadSettings[T any](path string, target *T) error {
	l, scope := new(loader), &Scope{Params: new(Node)}
	root := &Node{Kind: Mapping, Scope: scope}
	if path != "" {
		root = l.parseFile(path, scope)
	}
	switch {
	case root == nil:
	case root.Kind != Mapping && root.Kind != Null:
		l.addErrors("", root.Errorf("this file must map keys to values"))
	default:
		root, errs := root.validateKeys("this file", contract.Keys(contract.Fields(reflect.TypeFor[T]())), (*Node).asUnknown)
		l.addErrors("", errs...)
		decodeStatic(l, "", root, target)
	}
	return l.errs.Err()
}

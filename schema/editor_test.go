package schema_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/pipelines"
	"github.com/phenoloom/phenoloom/schema"
)

// A languageServer is a running yaml-language-server, which editors use for YAML.
type languageServer struct {
	t      *testing.T
	input  io.Writer
	output *textproto.Reader
}

func startLanguageServer(t *testing.T) *languageServer {
	cmd := exec.CommandContext(t.Context(), "yaml-language-server", "--stdio")
	if cmd.Err != nil && os.Getenv("CI") == "" {
		t.Skip(cmd.Err)
	}
	input, inputErr := cmd.StdinPipe()
	output, outputErr := cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has killed it
	s := &languageServer{t, input, textproto.NewReader(bufio.NewReader(output))}
	s.call("initialize", `{"processId": null, "rootUri": null, "capabilities": {}}`, new(any))
	return s
}

func (s *languageServer) send(fields string) {
	message := `{"jsonrpc": "2.0", ` + fields + `}`
	if _, err := fmt.Fprintf(s.input, "Content-Length: %d\r\n\r\n%s", len(message), message); err != nil {
		s.t.Fatal(err)
	}
}

// call sends a request, skips the server's own messages, and decodes the result.
func (s *languageServer) call(method, params string, result any) {
	s.send(fmt.Sprintf(`"id": "call", "method": %q, "params": %s`, method, params))
	for {
		header, headerErr := s.output.ReadMIMEHeader()
		size, _ := strconv.Atoi(header.Get("Content-Length"))
		body := make([]byte, size)
		_, readErr := io.ReadFull(s.output.R, body)
		var message struct {
			ID     any
			Result json.RawMessage
		}
		if err := errors.Join(headerErr, readErr, json.Unmarshal(body, &message)); err != nil {
			s.t.Fatal(err)
		}
		if message.ID == "call" {
			if err := json.Unmarshal(message.Result, result); err != nil {
				s.t.Fatal(err)
			}
			return
		}
	}
}

// openStudy opens a study with one step, and returns its URI. The step's first key is on line 4.
func (s *languageServer) openStudy(schemaPath, name, step string) string {
	uri := "file:///" + name + ".yaml"
	text := "# yaml-language-server: $schema=" + schemaPath + "\nversion: 1\nsteps:\n  a:\n" + step
	s.send(fmt.Sprintf(`"method": "textDocument/didOpen", "params": {"textDocument": {"uri": %q, "languageId": "yaml", "version": 1, "text": %q}}`, uri, text))
	return uri
}

func formatPosition(uri string, line, column int) string {
	return fmt.Sprintf(`{"textDocument": {"uri": %q}, "position": {"line": %d, "character": %d}}`, uri, line, column)
}

// hover returns the letters of the text that is shown for the key on a line.
func (s *languageServer) hover(uri string, line int) string {
	var hover struct{ Contents struct{ Value string } }
	s.call("textDocument/hover", formatPosition(uri, line, 4), &hover)
	if strings.Contains(hover.Contents.Value, "||") {
		s.t.Errorf("%s:%d lists alternatives: %.200s", uri, line, hover.Contents.Value)
	}
	return keepLetters(hover.Contents.Value)
}

// keepLetters drops the characters that Markdown may escape.
func keepLetters(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r < 'a' || r > 'z' }), "")
}

func TestLanguageServerDescribesEveryKey(t *testing.T) {
	server, schemaPath := startLanguageServer(t), filepath.Join(t.TempDir(), "schema.json")
	text, err := schema.JSONSchema(builtIn.Stages(), pipelines.FS)
	if err = errors.Join(err, os.WriteFile(schemaPath, text, 0o600)); err != nil {
		t.Fatal(err)
	}
	definitions := builtIn.Stages()
	for i, d := range definitions {
		step := "    stage: " + d.Name + "\n"
		for _, f := range d.Params {
			step += "    " + f.Key + ": " + cmp.Or(strings.Trim(f.Default, "*"), "1") + "\n"
		}
		uri := server.openStudy(schemaPath, d.Name, step)
		otherSummary := definitions[(i+1)%len(definitions)].Summary
		if actual := server.hover(uri, 4); !strings.Contains(actual, keepLetters(d.Summary)) || strings.Contains(actual, keepLetters(otherSummary)) {
			t.Errorf("stage: %s shows %.200s", d.Name, actual)
		}
		for k, f := range d.Params {
			if actual := server.hover(uri, 5+k); !strings.Contains(actual, keepLetters(f.Doc)) {
				t.Errorf("%s of %s shows %.200s", f.Key, d.Name, actual)
			}
		}
	}

	var completion struct{ Items []struct{ Label string } }
	server.call("textDocument/completion", formatPosition(server.openStudy(schemaPath, "new", "    stage: \n"), 4, 11), &completion)
	if labels := fmt.Sprint(completion.Items); !strings.Contains(labels, "{coxph}") {
		t.Errorf("stage is completed with %s", labels)
	}
}

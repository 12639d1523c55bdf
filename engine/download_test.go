package engine_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine"
	"github.com/phenoloom/phenoloom/stages/all"
)

const servedContent = "ID,bili,dead\n1,2.5,0\n2,0.5,1\n"

// A downloadFixture serves a file on the loopback interface, to a study in its own directory.
type downloadFixture struct {
	*httptest.Server
	t            *testing.T
	dir          string
	requestCount atomic.Int32
}

func newDownloadFixture(t *testing.T) *downloadFixture {
	s := &downloadFixture{t: t, dir: t.TempDir()}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Referer() != "" {
			t.Errorf("the request has the referrer %s", r.Referer())
		}
		switch s.requestCount.Add(1); r.URL.Path {
		case "/busy":
			if w.Header().Set("Retry-After", "0"); s.requestCount.Load() < 3 {
				w.WriteHeader(http.StatusServiceUnavailable)
			} else {
				_, _ = io.WriteString(w, servedContent)
			}
		case "/login":
			_, _ = io.WriteString(w, "<html><form>Sign in</form></html>")
		case "/gone":
			http.NotFound(w, r)
		case "/moved":
			http.Redirect(w, r, "/visits", http.StatusFound)
		case "/cut":
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, servedContent)
		case "/huge":
			w.Header().Set("Content-Length", fmt.Sprint(int64(math.MaxInt64)))
		case "/edited":
			_, _ = io.WriteString(w, servedContent+"3,1,0\n")
		default:
			_, _ = io.WriteString(w, servedContent)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *downloadFixture) loadPlan(path, keys string) (*engine.Plan, error) {
	study := filepath.Join(s.dir, "study.yaml")
	text := fmt.Sprintf(`version: 1
steps:
  visits: {stage: read, url: "%s%s?token=secret", sha256: %X, outcomes: [dead], %s}
  high: {stage: filter, data: visits, where: bili > 1}
  one: {stage: read, path: one.csv}
`, s.URL, path, sha256.Sum256([]byte(servedContent)), keys)
	if err := errors.Join(os.WriteFile(study, []byte(text), 0o600), os.WriteFile(filepath.Join(s.dir, "one.csv"), []byte("a\n1\n"), 0o600)); err != nil {
		s.t.Fatal(err)
	}
	return engine.New(all.Stages(), nil).Load(study, engine.Overrides{})
}

// run returns the first task of the step that downloads, and checks how many requests there have been in all.
func (s *downloadFixture) run(path, keys string, requests int32) engine.Task {
	s.t.Helper()
	plan, err := s.loadPlan(path, keys)
	if err != nil {
		s.t.Fatal(err)
	}
	result, err := plan.Run(s.t.Context(), engine.Options{})
	if err != nil {
		s.t.Fatal(err)
	}
	if err := result.Close(); err != nil || s.requestCount.Load() != requests {
		s.t.Fatalf("%d requests, expected %d; %v", s.requestCount.Load(), requests, err)
	}
	return result.Steps[0].Tasks[0]
}

func (s *downloadFixture) readOutput(name string) string {
	s.t.Helper()
	content, err := os.ReadFile(filepath.Join(s.dir, "results", name))
	if err != nil {
		s.t.Fatal(err)
	}
	return string(content)
}

func TestCheckAndPlanUseNoNetwork(t *testing.T) {
	s := newDownloadFixture(t)
	plan, err := s.loadPlan("/visits", "subject: id")
	if err != nil {
		t.Fatal(err)
	}
	result, err := plan.DryRun(t.Context(), engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer result.Close()
	if status := result.Steps[0].Tasks[0].Status; status != engine.CacheMiss || s.requestCount.Load() != 0 {
		t.Errorf("the step is %v after %d requests", status, s.requestCount.Load())
	}
}

func TestAFileIsDownloadedOnce(t *testing.T) {
	s := newDownloadFixture(t)
	s.run("/moved", "subject: id, sweep: {skip: [0, 1]}, footer: 0, limits: half", 2) // the redirect is one
	if task := s.run("/visits", "subject: id", 2); task.Status != engine.Computed {
		t.Errorf("with other parameters the step is %v: %s", task.Status, task.Reason)
	}
	if task := s.run("/mirror", "subject: id", 2); task.Status != engine.Cached {
		t.Errorf("with another mirror the step is %v", task.Status)
	}
	if actual := s.readOutput("high/table.csv"); actual != "id,bili,dead,row\n1,2.5,0,1\n" {
		t.Errorf("got %q", actual)
	}
	if strings.Contains(s.readOutput("run.lock")+s.readOutput("report.html"), "secret") {
		t.Error("the token is published")
	}

	kept := filepath.Join(s.dir, ".phenoloom", "blobs", cache.Sum([]byte(servedContent)).String())
	if err := os.WriteFile(kept, []byte("ID,bili,dead\n1,9,0\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if s.run("/visits", "subject: id, footer: 0", 3); !strings.Contains(s.readOutput("high/table.csv"), "2.5") {
		t.Error("a damaged copy was read")
	}
}

func TestTransientStatusIsRetried(t *testing.T) {
	if task := newDownloadFixture(t).run("/busy", "subject: id", 3); task.Status != engine.Computed {
		t.Errorf("the step is %v: %s", task.Status, task.Reason)
	}
}

func TestDownloadErrors(t *testing.T) {
	for path, expected := range map[string]string{
		"/gone":   "/gone: the server answered 404 Not Found",
		"/login":  "a web page instead of the file; if it requires a login",
		"/cut":    "before the end of the file",
		"/huge":   "over the limit of 32 GiB",
		"/edited": fmt.Sprintf("have the SHA-256 %x, and the study expects", sha256.Sum256([]byte(servedContent+"3,1,0\n"))),
	} {
		s := newDownloadFixture(t)
		if task := s.run(path, "", 1); task.Status != engine.Failed || !strings.Contains(task.Reason, expected) || strings.Contains(task.Reason, "secret") {
			t.Errorf("%s is %v: %s", path, task.Status, task.Reason)
		}
		if task := s.run("/visits", "subject: pid", 2); !strings.Contains(task.Reason, `has no column "pid"`) {
			t.Errorf("after %s: %s", path, task.Reason)
		}
	}
	if _, err := newDownloadFixture(t).loadPlan("/$(steps.one.rows)", ""); err == nil || !strings.Contains(err.Error(), "steps") {
		t.Errorf("a result could be sent in a URL: %v", err)
	}
}

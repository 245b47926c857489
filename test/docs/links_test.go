// Package docs tests that the manual's links lead somewhere, and that it has the names that users look up.
package docs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

const index = "docs/README.md"

var (
	repository = os.DirFS("../..")

	codeBlock     = regexp.MustCompile("(?s)```.*?```")
	codeSpan      = regexp.MustCompile("`[^`\n]*`")
	link          = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading       = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnAnchor = regexp.MustCompile(`[^\p{L}\p{N} _-]`)
)

func TestEveryRelativeLinkResolves(t *testing.T) {
	for _, page := range append(pages(t), "README.md") {
		for _, target := range linksIn(t, page) {
			wantResolves(t, page, target)
		}
	}
}

func TestTheIndexListsEveryPage(t *testing.T) {
	listed := linksIn(t, index)
	for _, page := range pages(t) {
		if page != index && !slices.Contains(listed, page) {
			t.Errorf("%s does not list %s", index, page)
		}
	}
}

func TestEveryAlertLinksToASectionOfTheRunbook(t *testing.T) {
	var alerts struct {
		Groups []struct {
			Rules []struct {
				Alert       string
				Annotations struct{ Runbook string }
			}
		}
	}
	if err := yaml.Unmarshal([]byte(read(t, "charts/ballast/alerts.yaml")), &alerts); err != nil || len(alerts.Groups) == 0 {
		t.Fatalf("found no alerts: %v", err)
	}
	for _, group := range alerts.Groups {
		for _, rule := range group.Rules {
			if target := rule.Annotations.Runbook; strings.HasPrefix(target, "docs/guides/runbook.md#") {
				wantResolves(t, rule.Alert, target)
			} else {
				t.Errorf("%s has the annotation runbook: %q, want a section of the runbook", rule.Alert, target)
			}
		}
	}
}

func pages(t *testing.T) (found []string) {
	t.Helper()
	err := fs.WalkDir(repository, "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			found = append(found, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// linksIn returns a page's relative links, as paths from the top of the repository with their anchors.
func linksIn(t *testing.T, page string) (targets []string) {
	t.Helper()
	for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(t, page), ""), -1) {
		switch target := match[1]; {
		case strings.HasPrefix(target, "#"):
			targets = append(targets, page+target)
		case !strings.Contains(target, "://"):
			targets = append(targets, path.Join(path.Dir(page), target))
		}
	}
	return targets
}

func wantResolves(t *testing.T, from, target string) {
	t.Helper()
	file, anchor, hasAnchor := strings.Cut(target, "#")
	if _, err := fs.Stat(repository, file); err != nil {
		t.Errorf("%s links to %s, which does not exist", from, file)
	} else if hasAnchor && !slices.Contains(anchorsOf(t, file), anchor) {
		t.Errorf("%s links to %s, but that page has no such heading", from, target)
	}
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(t *testing.T, page string) (anchors []string) {
	t.Helper()
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		anchors = append(anchors, strings.ReplaceAll(notInAnAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return anchors
}

// prose leaves out a page's code blocks, in which a comment looks like a heading.
func prose(t *testing.T, page string) string {
	t.Helper()
	return codeBlock.ReplaceAllString(read(t, page), "")
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := fs.ReadFile(repository, name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

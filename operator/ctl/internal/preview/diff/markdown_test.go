package diff

import (
	"fmt"
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/store"
)

func change(path, from, to string) store.Change {
	return store.Change{Path: path, From: field.JSON(from), To: field.JSON(to)}
}

func update(kind, name string, changes ...store.Change) preview.Object {
	return preview.Object{Action: preview.Update, Object: v1.ObjectRef{Kind: kind, Name: name}, Changes: changes}
}

func itemIn(context string, d preview.Diff) Item {
	item := ItemOf(d, output.Unchanged)
	item.Context = context
	return item
}

// wantMarkdown checks how often the Markdown of some items has each text, and returns it.
func wantMarkdown(t *testing.T, items []Item, counts map[string]int) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, output.Markdown, items, true, "A caveat."); err != nil {
		t.Fatal(err)
	}
	for text, want := range counts {
		if got := strings.Count(out.String(), text); got != want {
			t.Errorf("%q is there %d times, want %d, in:\n%.3000s", text, got, want, &out)
		}
	}
	return out.String()
}

func TestMarkdownShowsADiffOnceForClustersThatShareIt(t *testing.T) {
	var items []Item
	for i, image := range []string{"web:2", "web:2", "web:3", "web:2"} {
		agent := update("DaemonSet", "web", change(".image", "web:1", image), change(".key", "", fmt.Sprintf("masked:%012x", i)))
		agent.Restarts = int64(10 + i/3)
		items = append(items, itemIn(fmt.Sprint("eu-", i), preview.Diff{
			Name: "web", Revision: int64(i + 2), Message: fmt.Sprintf("Revision %d, with chart web 2.0.0.", i+2), Objects: []preview.Object{agent},
		}), itemIn(fmt.Sprint("eu-", i), preview.Diff{Name: "dns"}))
	}
	wantMarkdown(t, items, map[string]int{
		"web:1 → web:2": 1, "### web in eu-0, eu-1, eu-3\n": 1, "web:1 → web:3": 1, "### web in eu-2\n": 1, "left out": 0,
		"| eu-0, eu-1, eu-2 | web | Changed | 1 to update, 10 pods to restart |": 1, "| eu-3 | web | Changed | 1 to update, 11 pods to restart |": 1,
		"| all 4 clusters | dns | Unchanged |": 1,
	})
}

func TestMarkdownFoldsVersionLabels(t *testing.T) {
	chart := change(`.metadata.labels["helm.sh/chart"]`, "web-1.0.0", "web-2.0.0")
	app := change(`.metadata.labels["app.kubernetes.io/version"]`, "v1", "v2")
	edited := chart
	edited.Manager = "kubectl"
	objects := []preview.Object{
		update("Deployment", "web", chart, app, change(`.spec.template.metadata.labels["helm.sh/chart"]`, "web-1.0.0", "web-2.0.0")),
		update("Service", "web", chart, change(".metadata.labels.team", "a", "b"), change(".spec.selector.version", "a", "b")),
		update("Secret", "edited", edited),
	}
	for i := range 20 {
		objects = append(objects, update("ConfigMap", fmt.Sprint("plain-", i), chart, app))
	}
	wantMarkdown(t, []Item{itemIn("a", preview.Diff{Name: "web", Objects: objects})}, map[string]int{
		"plain-": 0, "update the version labels of 22 objects, and nothing else in 20 of them": 1, "v1 → v2": 1, "web-1.0.0 → web-2.0.0": 3,
		"23 to update": 1, "update Deployment web": 1, ".spec.template.metadata.labels": 1, ".metadata.labels.team": 1, ".spec.selector.version": 1,
	})
}

func TestMarkdownFitsACommentAndKeepsWhatIsUrgent(t *testing.T) {
	const markup = "``` <b>@all</b> | é"
	for _, size := range []struct{ clusters, objects, text int }{{1, 5000, 1}, {30, 200, 1}, {3000, 1, 1}, {20, 2, 2500}} {
		var items []Item
		for c := range size.clusters {
			d := preview.Diff{Name: fmt.Sprint("web-", c), Message: strings.Repeat("`", size.text)}
			for o := range size.objects {
				d.Objects = append(d.Objects, update("ConfigMap", fmt.Sprint(o), change(".data.a", "", strings.Repeat(markup, size.text))))
			}
			items = append(items, itemIn(fmt.Sprint("<eu-", c), d))
		}
		last := &items[len(items)-1]
		last.Findings = []preview.Finding{{Severity: preview.Warning, Reason: "NewGrant", Message: "it grants more"}}
		last.Objects = append(last.Objects, preview.Object{Action: preview.Prune, Object: v1.ObjectRef{Kind: "Service", Name: "dns"}})
		problem := &preview.Problem{Reason: "RenderFailed", Message: "no way " + strings.Repeat("x ", 100000)}
		items = append(items, itemIn("us", preview.Diff{Name: "broken", Problem: problem}))

		out := wantMarkdown(t, items, map[string]int{
			"no way": 1, "| us | broken | Stalls |": 1, "it grants more": 1, "prune Service dns": 1, "left out, to fit": 1, "A caveat.": 1,
		})
		if len(out) > 65536 || len(out) < 50000 {
			t.Errorf("%v gives %d bytes, want most of a comment's 65536", size, len(out))
		}
		if before, _, _ := strings.Cut(out, "it grants more"); !strings.Contains(before, "no way") || strings.Contains(before, "update ConfigMap") {
			t.Errorf("%v: want the failure, then the warning, and then the changes", size)
		}
		if prose := strings.ReplaceAll(outsideCode(out), `\<`, ""); strings.ContainsAny(prose, "<@") || !strings.Contains(prose, "A caveat.") {
			t.Errorf("%v: markup has left its code block, or a block is left open", size)
		}
	}
}

// outsideCode goes by CommonMark, in which only a line of at least as many backticks ends a code block.
func outsideCode(markdown string) string {
	var prose strings.Builder
	fence := ""
	for line := range strings.Lines(markdown) {
		switch bare := strings.TrimSpace(line); {
		case fence == "" && strings.HasPrefix(line, "```"):
			fence = strings.TrimSuffix(bare, "diff")
		case fence == "":
			prose.WriteString(line)
		case strings.HasPrefix(bare, fence) && strings.Trim(bare, "`") == "":
			fence = ""
		}
	}
	return prose.String()
}

package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// pairStep is one command. Its operation is the word that Helm's hook events have for it, such as upgrade.
type pairStep struct {
	operation string
	from, to  pairChart
	// fails is set if one of its hooks does.
	fails bool
}

// chartPair is two versions of a chart, and what is done with them.
type chartPair struct {
	ids        []pairID
	old, new   pairChart
	steps      []pairStep
	neighbours neighbours
}

// pairGenerator draws the objects of a pair.
type pairGenerator struct {
	dice
	chartPair
}

// generatePair makes a pair that is installed, upgraded, and then rolled back or uninstalled. A few fail to install instead.
func generatePair(seed uint64) chartPair {
	g := pairGenerator{dice: dice{rand.New(rand.NewPCG(seed, 0))}}
	g.old, g.new = g.chart("1.0.0"), g.chart("2.0.0")
	g.chartPair.neighbours = g.dice.neighbours()
	g.addCommonObjects()
	if g.chance(25) {
		g.addAgents()
	}
	if g.chance(25) {
		g.addWhatKubernetesFills()
	}
	if g.chance(40) {
		g.addCustomResources()
		if g.chance(50) {
			g.addOperator(widgetKind)
		}
	} else if g.chance(15) {
		g.addOperator(configMapKind)
	}
	if g.chance(30) {
		g.addMoving(pairID{gadgetCRDKind, "gadgets." + pairGroup}, nowhere, inTemplates, inTemplates, inCRDs, inCRDs, inHooks)
	}
	switch {
	case g.chance(6):
		g.addFailingHook()
		g.steps = []pairStep{{operation: "install", to: g.old, fails: true}}
	case g.chance(50):
		g.endWith(pairStep{operation: "rollback", from: g.new, to: g.old})
	default:
		// A Namespace takes so long to go that Helm's rollback would meet it.
		if g.chance(20) {
			g.addMoving(pairID{namespaceKind, "extra-" + sideName}, nowhere, inTemplates)
		}
		g.endWith(pairStep{operation: "delete", from: g.new, to: g.new.onlyHooks()})
	}
	return g.chartPair
}

func (g *pairGenerator) endWith(last pairStep) {
	g.steps = []pairStep{{operation: "install", to: g.old}, {operation: "upgrade", from: g.old, to: g.new}, last}
}

// chart turns the subchart on or off: by a condition or a tag, in the defaults or in the user's values.
func (g *pairGenerator) chart(version string) pairChart {
	c := pairChart{version: version, subchartOn: g.chance(70)}
	ways := [][2]string{
		{"condition: sub.enabled", "sub: {enabled: %v}"},
		{"alias: other, condition: 'unset.enabled,other.enabled'", "other: {enabled: %v, origin: parent}"},
		{"tags: [extras]", "tags: {extras: %v}"},
	}
	way := ways[g.IntN(len(ways))]
	byDefault, given := c.subchartOn, ""
	if g.chance(50) {
		byDefault, given = !byDefault, fmt.Sprintf(way[1], c.subchartOn)
	}
	c.dependency, c.defaults = way[0], fmt.Sprintf("{origin: chart, "+way[1]+"}", byDefault)
	c.values = fmt.Sprintf("{global: {colour: %s}, %s}", g.oneOf("blue", "gray"), given)
	return c
}

// addCommonObjects takes its names from so few that hooks of different kinds tie on both weight and name.
func (g *pairGenerator) addCommonObjects() {
	// Ballast refuses a render that is suddenly empty.
	always := g.object(pairID{configMapKind, "always"}, inTemplates)
	always.inSubchart = false
	g.add(always, always)
	kinds := []*pairKind{configMapKind, secretKind, accountKind, serviceKind, deploymentKind, jobKind, clusterRoleKind}
	for range 4 + g.IntN(5) {
		id := pairID{kinds[g.IntN(len(kinds))], g.oneOf("a", "b")}
		if id.clusterScoped {
			id.name += "-" + sideName
		}
		if !slices.Contains(g.ids, id) {
			g.addMoving(id, nowhere, inTemplates, inTemplates, inTemplates, inHooks, inHooks)
		}
	}
	if g.chance(20) {
		g.addTwins()
	}
	if g.chance(10) {
		g.addPlaceholder()
	}
	if g.chance(15) {
		g.addMoving(pairID{claimKind, "data"}, nowhere, inTemplates)
	}
	if g.chance(15) {
		g.addMoving(pairID{configMapKind, "early"}, nowhere, inTemplates, inCRDs, inCRDs)
	}
}

// addTwins adds an object both as a template and as a hook, as charts do for what their hook Jobs need.
func (g *pairGenerator) addTwins() {
	id := pairID{accountKind, "twin"}
	template, hook := g.object(id, inTemplates), g.object(id, inHooks)
	hook.inSubchart, hook.deletePolicy = template.inSubchart, "before-hook-creation,hook-succeeded"
	hook.events = []string{"pre-install", g.oneOf("pre-upgrade", "pre-rollback", "pre-delete", "post-delete")}
	g.add(template, template)
	g.old.objects, g.new.objects = append(g.old.objects, hook), append(g.new.objects, hook)
}

// addPlaceholder adds a template whose object a post-hook replaces with the real one.
func (g *pairGenerator) addPlaceholder() {
	id := pairID{configMapKind, "placeholder"}
	template := g.plain(id, inTemplates, "")
	g.add(template, template)
	for _, chart := range []*pairChart{&g.old, &g.new} {
		hook := g.plain(id, inHooks, configMapBody(g.dice))
		hook.events = []string{"post-install", "post-upgrade", "post-rollback"}
		chart.objects = append(chart.objects, hook)
	}
}

// addCustomResources puts their CRD in the crds/ of the old chart, since Helm can install them with no other.
func (g *pairGenerator) addCustomResources() {
	id := pairID{widgetCRDKind, "widgets." + pairGroup}
	old, next := g.object(id, inCRDs), g.object(id, inCRDs)
	old.inSubchart = old.inSubchart && g.old.subchartOn
	g.add(old, next)
	for _, name := range []string{"a", "b"} {
		g.addMoving(pairID{widgetKind, name}, nowhere, inTemplates, inTemplates, inTemplates, inHooks)
	}
}

// The chart's own operator puts its finalizer on the object that has operatedName.
const (
	operatorName = "operator"
	operatedName = "operated"
)

// addOperator adds an operator and an object that cannot go without it. Each chart has both or neither.
func (g *pairGenerator) addOperator(kind *pairKind) {
	places := [][2]pairPlace{{inTemplates, nowhere}, {nowhere, inTemplates}, {inTemplates, inTemplates}}[g.IntN(3)]
	for _, id := range []pairID{{deploymentKind, operatorName}, {kind, operatedName}} {
		g.add(g.plain(id, places[0], id.body(g.dice)), g.plain(id, places[1], id.body(g.dice)))
	}
}

// addAgents adds a workload with a host port, whose name or kind may change. Its successor cannot start beside it.
func (g *pairGenerator) addAgents() {
	agent := func() pairObject {
		name := g.oneOf("agent", "renamed")
		if g.chance(70) {
			return g.plain(pairID{daemonSetKind, name}, inTemplates, agentBody(g.dice, name, ""))
		}
		return g.plain(pairID{deploymentKind, name}, inTemplates, agentBody(g.dice, name+"-deployed", "strategy: {type: Recreate}"))
	}
	old, next := agent(), agent()
	if g.add(old, next); next.pairID != old.pairID {
		g.ids = append(g.ids, next.pairID)
	}
}

// addWhatKubernetesFills adds objects with fields that Kubernetes's own controllers write.
func (g *pairGenerator) addWhatKubernetesFills() {
	add := func(id pairID, annotations string, body func() string) {
		old, next := g.plain(id, inTemplates, body()), g.plain(id, inTemplates, body())
		old.annotations, next.annotations = annotations, annotations
		g.add(old, next)
	}
	add(pairID{clusterRoleKind, "aggregated-" + sideName}, "", func() string {
		return "rules: [], aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-admin: 'true'}}]}"
	})
	add(pairID{secretKind, "token"}, "kubernetes.io/service-account.name: default", func() string {
		return joinMembers("type: kubernetes.io/service-account-token", g.someOf("data: {token: ''}"))
	})
	add(pairID{deploymentKind, "exported"}, "deployment.kubernetes.io/revision: '1'", func() string { return deploymentBody(g.dice) })
}

// plain is an object that is neither kept nor in the subchart.
func (g *pairGenerator) plain(id pairID, place pairPlace, body string) pairObject {
	return pairObject{pairID: id, place: place, labels: g.entries("tier"), body: body}
}

func (g *pairGenerator) addFailingHook() {
	hook := g.object(pairID{jobKind, "fails"}, inHooks)
	hook.inSubchart, hook.events, hook.body = false, []string{"pre-install"}, jobRunning("broken", "")
	hook.deletePolicy = g.oneOf("", "hook-failed", "hook-succeeded")
	g.add(hook, hook)
}

// addMoving adds an object that each chart has in one of these places.
func (g *pairGenerator) addMoving(id pairID, places ...pairPlace) {
	old := g.object(id, places[g.IntN(len(places))])
	next := g.object(id, places[g.IntN(len(places))])
	switch {
	case g.chance(15):
		next = old
	case g.chance(30):
		next = g.object(id, old.place)
	}
	// Helm refuses a step that meets what a hook has left, and that ends the comparison. So most such hooks clean up.
	for _, o := range []*pairObject{&old, &next} {
		if o.place == inHooks && old.place != nowhere && next.place != nowhere && g.chance(50) {
			o.deletePolicy = "before-hook-creation,hook-succeeded"
		}
	}
	g.add(old, next)
}

func (g *pairGenerator) add(old, next pairObject) {
	g.ids = append(g.ids, old.pairID)
	if old.place != nowhere {
		g.old.objects = append(g.old.objects, old)
	}
	if next.place != nowhere {
		g.new.objects = append(g.new.objects, next)
	}
}

func (g *pairGenerator) object(id pairID, place pairPlace) pairObject {
	o := pairObject{
		pairID: id, place: place, inSubchart: g.chance(25),
		labels: g.entries("tier", "example.com/team"), annotations: g.entries("note"), body: id.body(g.dice),
	}
	if place == inCRDs {
		return o
	}
	if g.chance(15) {
		o.annotations = joinMembers(o.annotations, "helm.sh/resource-policy: keep")
	}
	if g.chance(25) {
		o.annotations = joinMembers(o.annotations, "context: '{{ .Chart.Name }} {{ .Values.origin }} {{ .Values.global.colour }}"+
			" {{ .Release.Revision }} {{ .Release.IsInstall }} {{ .Release.IsUpgrade }}'")
	}
	if place == inHooks {
		g.makeHook(&o)
	} else {
		o.inList = g.chance(10)
	}
	return o
}

func (g *pairGenerator) makeHook(o *pairObject) {
	for range 1 + g.IntN(3) {
		event := g.oneOf("pre-", "post-") + g.oneOf("install", "install", "upgrade", "upgrade", "rollback", "delete")
		if o.isCRD() {
			event = "pre-install" // At a later event, Helm may be deleting the CRD of the same name.
		}
		if !o.runsAt(event) {
			o.events = append(o.events, event)
		}
	}
	if g.chance(10) {
		o.events = append(o.events, g.oneOf("test", "crd-install"))
	}
	o.weight = g.oneOf("", "", "0", "-5", "9", "10", "first")
	o.deletePolicy = g.oneOf("", "", "", "before-hook-creation", "hook-succeeded", "hook-succeeded,hook-failed",
		"before-hook-creation,hook-succeeded", "hook-succeeded, before-hook-creation", "before-hook-creation,hook-failed", "hook-failed")
}

package addons_test

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
)

// aliases is two keys of a YAML map that are small to read, and have some millions of bytes when written out.
func aliases(key string, millions int) string {
	return fmt.Sprintf("%s0: &a %s\n%s: [%s]\n", key, strings.Repeat("x", 10_000), key, strings.Repeat("*a,", 100*millions))
}

// expectCheap fails if a call allocates much in this process. What a child allocates does not count.
func expectCheap(t *testing.T, call func()) {
	t.Helper()
	expectAllocations(t, 100, call)
}

func expectAllocations(t *testing.T, mostMiB uint64, call func()) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	call()
	runtime.ReadMemStats(&after)
	if spent := (after.TotalAlloc - before.TotalAlloc) >> 20; spent > mostMiB {
		t.Errorf("this process allocated %d MiB", spent)
	}
}

// archiveWith packs a Chart.yaml without reading it, as Pack would.
func archiveWith(t *testing.T, chartYAML string) []byte {
	var packed bytes.Buffer
	writer := tar.NewWriter(&packed)
	check(t, writer.WriteHeader(&tar.Header{Name: "demo/Chart.yaml", Size: int64(len(chartYAML))}))
	_, err := writer.Write([]byte(chartYAML))
	check(t, err, writer.Close())
	return gzipped(t, packed.Bytes())
}

func TestAHeavyChartYAMLIsRefusedAtNoCostToThisProcess(t *testing.T) {
	for words, heavy := range map[string]string{
		"Chart.yaml: its YAML aliases add more than the limit of 4 MiB": aliases("keywords", 200),
		"for reading Chart.yaml is over the limit":                      "keywords: [" + strings.Repeat("a,", 1<<20) + "]",
	} {
		r := newRepository(t, "1.0.0")
		data := archiveWith(t, chartYAML("demo", "1.0.0")+heavy)
		r.archives["/charts/demo-1.0.0.tgz"] = data
		expectCheap(t, func() {
			_, err := addons.Open(v1.Chart{}, data)
			expectError(t, err, "LimitExceeded", words)
			_, err = fetch(t, serve(t, r), nil)
			expect(t, expectError(t, err, "LimitExceeded", words).Temporary, false)
		})
	}
}

func TestAChartYAMLMayUseAliases(t *testing.T) {
	opened, err := addons.Open(v1.Chart{}, archiveWith(t, "name: demo\nversion: &v 1.0.0\nappVersion: *v"))
	check(t, err)
	expect(t, opened.AppVersion, "1.0.0")
}

func TestALongAppVersionIsShortened(t *testing.T) {
	opened, err := addons.Open(v1.Chart{}, archiveWith(t, "name: demo\nappVersion: "+strings.Repeat("v", 2000)))
	check(t, err)
	expect(t, opened.AppVersion, strings.Repeat("v", 997)+"…")
}

func TestAHeavyIndexIsReadAtNoCostToThisProcess(t *testing.T) {
	r := newRepository(t, "1.0.0")
	r.index += "    keywords: [" + strings.Repeat("a,", 600_000) + "]\n"
	expectCheap(t, func() { expectVersion(t, serve(t, r), nil, "1.0.0") })
}

func TestAliasesAmongAnIndexsAddressesNeverReachThisProcess(t *testing.T) {
	r := newRepository(t, "1.0.0")
	r.index = "x: &a " + strings.Repeat("x", 10_000) + "\nentries: {demo: [{version: 1.0.0, urls: [demo-1.0.0.tgz, " + strings.Repeat("*a,", 10_000) + "]}]}"
	expectCheap(t, func() { expectVersion(t, serve(t, r), nil, "1.0.0") })
}

func TestHeavyAliasesInAChartsOutputNeverReachThisProcess(t *testing.T) {
	var output string
	for i := range 10 {
		output += configMap(fmt.Sprint("c", i), "{}") + aliases("more", 4) + "---\n"
	}
	record := fmt.Appendf(nil, `{"name": "rel", "namespace": "ns", "manifest": %q}`, output)
	expectCheap(t, func() {
		expectRenderError(t, template(output).input(t), "LimitExceeded", "size of the rendered chart")
	})
	expectCheap(t, func() {
		_, err := addons.ReadRelease(base64.StdEncoding.AppendEncode(nil, record), cluster)
		expectError(t, err, "LimitExceeded", "size of the rendered chart")
	})
}

func TestValuesCannotSpreadHeavyAliasesOverDocumentsOrFiles(t *testing.T) {
	var stream string
	var many []addons.ValuesFile
	for i := range 60 {
		document := aliases(fmt.Sprintf("k%dk", i), 3)
		stream, many = stream+document+"---\n", append(many, valuesFile(document)...)
	}
	for _, from := range [][]addons.ValuesFile{valuesFile(stream), many} {
		// What is within the limit is written out, which under the race detector allocates over 100 MiB. All of it would take thousands.
		expectAllocations(t, 300, func() {
			_, err := addons.MergeValues(from, v1.AddonSpec{})
			expectError(t, err, "LimitExceeded", "4 MiB")
		})
	}
}

func TestValuesThatCannotBeMeasuredAreNotWrittenOut(t *testing.T) {
	// The parser that measures looks past the end of the document, and the one that converts does not.
	expectCheap(t, func() {
		_, err := addons.MergeValues(valuesFile(aliases("k", 200)+"...\n@"), v1.AddonSpec{})
		expectError(t, err, "ValuesInvalid", "line 4")
	})
}

func TestCloseEndsOnlyItsOwnRenders(t *testing.T) {
	own, begun, ended := addons.NewRenderer(), make(chan struct{}, 2), make(chan error)
	in := template(`{{ $_ := lookup "v1" "Pod" "" "" }}{{ range 9000000000000 }}{{ end }}`).input(t)
	in.Lookup = func(context.Context, string, string, string, string) ([]byte, error) {
		begun <- struct{}{}
		return nil, nil
	}
	go func() {
		_, err := own.Render(t.Context(), in)
		ended <- err
	}()
	<-begun
	own.Close()
	expect(t, expectError(t, <-ended, "RenderFailed", "interrupted").Temporary, true)
	expect(t, printed(t, printing("after").input(t)), "after")
}

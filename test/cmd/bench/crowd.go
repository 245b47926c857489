package main

import (
	"context"
	"crypto/rand"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"ballast.sh/ballast/test/internal/fleet"
)

// measureCrowd repeats the fleet's install and upgrade among many objects that are not Ballast's.
func measureCrowd(ctx context.Context, s settings, found figures) error {
	return withRig(ctx, s, func(r *rig) error {
		others, err := r.newNamespace(ctx, "others", s.bystanders)
		if err != nil {
			return err
		}
		err = fleet.Each(ctx, others.Size, func(ctx context.Context, i int) error {
			return r.Client.Create(ctx, bystander(i, metav1.ObjectMeta{Namespace: others.Namespace, Name: others.Name(i)}))
		})
		if err != nil {
			return err
		}
		l, err := r.installAndUpgrade(ctx, "crowd", s.addons)
		if err == nil {
			found.add(crowdPeakMemory, l.peakMemory)
		}
		return err
	})
}

func bystander(i int, meta metav1.ObjectMeta) client.Object {
	kibibyte := map[string]string{"data": strings.Repeat(rand.Text(), 40)[:1024]}
	switch i % 5 {
	case 0, 1:
		return &corev1.ConfigMap{ObjectMeta: meta, Data: kibibyte}
	case 2, 3:
		return &corev1.Secret{ObjectMeta: meta, StringData: kibibyte}
	}
	labels := map[string]string{"app": meta.Name}
	return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(0)),
		Paused:   true, // It gets no ReplicaSet, which would add to the count.
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{
				Name: "app", Image: "registry.example/other:1.0.0", Args: []string{"--listen=:8080", "--name=" + meta.Name},
			}}},
		},
	}}
}

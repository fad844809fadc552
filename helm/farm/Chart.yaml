apiVersion: v2
name: farm
description: Records URLs and flows as MP4 clips, at scale, and shows what changed.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"

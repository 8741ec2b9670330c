#!/bin/sh
# Retrain the shipped models: sh core/bundle/models/retrain.sh KAGGLE_FOLDER
# KAGGLE_FOLDER is the 6,400-slice "Alzheimer's Dataset (4 class of Images)". An interrupted run resumes.
set -eu
models=$(dirname "$0")

for method in sccan; do
    [ -d "runs/$method" ] || python -m core train "$1" --method "$method" --out "runs/$method" --cache runs/cache \
        --description "The Kaggle four-class set (tourist55): 32 axial T1 slices from each of 200 OASIS-1 participants, all from one 1.5 T scanner, rated by CDR. Controls are younger than patients (mean 70 years against 76-82)." \
        --terms "For non-commercial research. Scans and ratings: OASIS-1 (Marcus et al. 2007, Washington University; grants P50 AG05681, P01 AG03991, P01 AG026276, R01 AG021910, P20 MH071616, U24 RR021382). Kaggle collection: ODbL."
    mkdir -p "$models/$method"
    cp "runs/$method"/*.json "runs/$method"/*.onnx "runs/$method"/*.nii.gz "$models/$method"
done

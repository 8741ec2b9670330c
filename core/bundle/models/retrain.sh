#!/bin/sh
# Retrain the shipped models: sh core/bundle/models/retrain.sh KAGGLE_FOLDER
# KAGGLE_FOLDER is the 6,400-slice "Alzheimer's Dataset (4 class of Images)". An interrupted run resumes.
set -eu
models=$(dirname "$0")

python -m core compare "$1" --out runs/shipped --cache runs/cache --overwrite \
    --methods sccan,regional,lightweight,hog-svm,hog-knn,hog-dnn,attention-2d,attention-3d \
    --description "The Kaggle four-class set (tourist55): 32 axial T1 slices from each of 200 OASIS-1 participants, rated by CDR. Controls are younger than patients (mean 70 years against 76-82)." \
    --terms "For non-commercial research. Scans and ratings: OASIS-1 (Marcus et al. 2007, Washington University; grants P50 AG05681, P01 AG03991, P01 AG026276, R01 AG021910, P20 MH071616, U24 RR021382). Kaggle collection: ODbL."

cp runs/shipped/comparison.json "$models"
for bundle in runs/shipped/*/; do
    mkdir -p "$models/$(basename "$bundle")"
    cp "$bundle"*.json "$bundle"*.onnx "$bundle"*.nii.gz "$models/$(basename "$bundle")"
done

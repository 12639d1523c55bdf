set -e
awk -F, -v day="$(sed -n 's/^day,//p' in/params.csv)" -f script.awk in/data.csv >out/table.csv
printf 'name,value,people\nseed,%s,\n' "$PHENOLOOM_SEED" >out/metrics.csv
cp in/data.types.csv out/extra.csv

// Prints J48's trees and probabilities for an ARFF file as JSON. Arguments: file, class index.
import java.io.FileReader;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.StringJoiner;
import weka.classifiers.trees.J48;
import weka.classifiers.trees.j48.ClassifierSplitModel;
import weka.core.Instances;
import weka.core.Utils;

public class RecordJ48 {
    public static void main(String[] arguments) throws Exception {
        Instances table = new Instances(new FileReader(arguments[0]));
        table.setClassIndex(Integer.parseInt(arguments[1]));
        System.out.printf(
            "{\"unpruned\":%s,\"no_raising\":%s,\"default\":%s}%n",
            record(table, "-U -M 2"),
            record(table, "-S -C 0.25 -M 2"),
            record(table, "-C 0.25 -M 2"));
    }

    static String record(Instances table, String options) throws Exception {
        J48 model = new J48();
        model.setOptions(Utils.splitOptions(options));
        model.buildClassifier(table);
        StringJoiner probabilities = new StringJoiner(",", "[", "]");
        for (int row = 0; row < table.numInstances(); row++) {
            probabilities.add(Arrays.toString(model.distributionForInstance(table.instance(row))));
        }
        return "{\"tree\":" + node(field(model, "m_root"), table) + ",\"proba\":" + probabilities + "}";
    }

    static String node(Object tree, Instances table) throws Exception {
        ClassifierSplitModel split = (ClassifierSplitModel) field(tree, "m_localModel");
        double[] weights = new double[table.numClasses()];
        Arrays.setAll(weights, k -> split.distribution().perClass(k));
        String text = "{\"dist\":" + Arrays.toString(weights);
        if ((Boolean) field(tree, "m_isLeaf")) {
            return text + "}";
        }
        int feature = (Integer) field(split, "m_attIndex");
        if (table.attribute(feature).isNumeric()) {
            text += ",\"threshold\":" + field(split, "m_splitPoint");
        }
        StringJoiner children = new StringJoiner(",", "[", "]");
        for (Object child : (Object[]) field(tree, "m_sons")) {
            children.add(node(child, table));
        }
        return text + ",\"feature\":" + feature + ",\"children\":" + children + "}";
    }

    // Weka has no accessors for the structure of a tree.
    static Object field(Object owner, String name) throws Exception {
        for (Class<?> type = owner.getClass(); ; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    field.setAccessible(true);
                    return field.get(owner);
                }
            }
        }
    }
}
